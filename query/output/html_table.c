// SPDX-License-Identifier: GPL-2.0-or-later
// The lines of a table as HTML.
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/parse.h"
#include "query/output/html.h"

static const char *text_of(struct libscols_cell *cell)
{
    const char *text = scols_cell_get_data(cell);
    return text ? text : "";
}

// Makes it a link if the page has a job_link and the text is a job's id.
static void write_job_id(struct output *out, const char *text)
{
    const char *link = ((const struct html *)out)->setup.job_link;
    size_t job = strcspn(text, "+");

    if (!link || !*text || text[strspn(text, "0123456789_+")]) {
        html_text(out, text);
        return;
    }
    html_markup(out, "<a href=\"");
    html_text(out, link);
    html_markup(out, "%.*s%s%s\">%s</a>", (int)job, text, text[job] ? "%2B" : "",
                text[job] ? text + job + 1 : "", text);
}

// With NULL for the cell, it writes the column's heading.
static void write_cell(struct output *out, struct libscols_column *column,
                       struct libscols_cell *cell)
{
    const char *heading = text_of(scols_column_get_header(column));
    const char *tag = cell ? "td" : "th", *text = cell ? text_of(cell) : heading;
    char *unit;
    long percent = strtol(text, &unit, 10);

    html_markup(out, "<%s", tag);
    if (scols_column_is_right(column) && unit > text && strcmp(unit, "%") == 0)
        html_markup(out, " class=\"number share\" style=--share:%ld%%", MIN(percent, 100));
    else if (scols_column_is_right(column))
        html_markup(out, " class=number");
    html_markup(out, ">");
    (cell && is_one_of(heading, "JobID Job") ? write_job_id : html_text)(out, text);
    html_markup(out, "</%s>", tag);
}

// With NULL for the line, it writes the headings.
static void write_row(struct output *out, struct libscols_table *lines, struct libscols_line *line)
{
    html_markup(out, "<tr>");
    for (size_t i = 0; i < scols_table_get_ncols(lines); i++)
        if (!scols_column_is_hidden(scols_table_get_column(lines, i)))
            write_cell(out, scols_table_get_column(lines, i),
                       line ? scols_line_get_cell(line, i) : NULL);
    html_markup(out, "</tr>\n");
}

void html_table_part(const struct table *table)
{
    struct output *out = table->out;
    struct libscols_table *lines = table->lines;

    if (!table->has_begun)
        html_markup(out, "<div class=table><table>\n");
    if (!scols_table_is_noheadings(lines))
        write_row(out, lines, NULL);
    for (size_t i = 0; i < scols_table_get_nlines(lines); i++)
        write_row(out, lines, scols_table_get_line(lines, i));
}

void html_table_end(struct output *out)
{
    html_markup(out, "</table></div>\n");
}
