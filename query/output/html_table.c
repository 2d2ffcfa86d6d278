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

static void write_cell(struct libscols_column *column, struct libscols_cell *cell)
{
    const char *heading = text_of(scols_column_get_header(column));
    const char *tag = cell ? "td" : "th", *text = cell ? text_of(cell) : heading;
    char *unit;
    long percent = strtol(text, &unit, 10);

    page_markup("<%s", tag);
    if (scols_column_is_right(column) && unit > text && strcmp(unit, "%") == 0)
        page_markup(" class=\"number share\" style=--share:%ld%%", MIN(percent, 100));
    else if (scols_column_is_right(column))
        page_markup(" class=number");
    page_markup(">");
    (cell && is_one_of(heading, "JobID Job") ? page_job_id : page_text)(text);
    page_markup("</%s>", tag);
}

// Without a line, the headings.
static void write_row(struct libscols_table *lines, struct libscols_line *line)
{
    page_markup("<tr>");
    for (size_t i = 0; i < scols_table_get_ncols(lines); i++)
        if (!scols_column_is_hidden(scols_table_get_column(lines, i)))
            write_cell(scols_table_get_column(lines, i),
                       line ? scols_line_get_cell(line, i) : NULL);
    page_markup("</tr>\n");
}

void page_table_part(struct libscols_table *lines, bool is_first)
{
    if (is_first)
        page_markup("<div class=table><table>\n");
    if (!scols_table_is_noheadings(lines))
        write_row(lines, NULL);
    for (size_t i = 0; i < scols_table_get_nlines(lines); i++)
        write_row(lines, scols_table_get_line(lines, i));
}

void page_table_end(void)
{
    page_markup("</table></div>\n");
}
