// SPDX-License-Identifier: GPL-2.0-or-later
// The lines of a table as HTML.
#include <ctype.h>
#include <float.h>
#include <libsmartcols/libsmartcols.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/output/html.h"

// More columns than this do not fit a telephone, and longer text is folded.
#define NARROW_COLUMNS 4
#define SHORT_TEXT_BYTES 20

// Only what cannot end a string or the style's element stays as it is.
static void write_label_rule(struct output *out, size_t table, size_t column, const char *heading)
{
    html_markup(out, "#table-%zu td:nth-child(%zu){--label:\"", table, column + 1);
    for (; *heading; heading++)
        html_markup(out, isalnum((unsigned char)*heading) || !isascii(*heading) ? "%c" : "\\%06x",
                    *heading);
    html_markup(out, "\"}");
}

void html_table_begin(struct output *out, const char *const *headings, size_t count, bool is_wide)
{
    size_t table = ++((struct html *)out)->tables;

    is_wide |= count > NARROW_COLUMNS;
    if (is_wide) {
        html_markup(out, "<style>");
        for (size_t i = 1; i < count; i++)
            write_label_rule(out, table, i, headings[i]);
        html_markup(out, "</style>\n");
    }
    html_markup(out, "<div class=\"table%s\"><table id=table-%zu>\n", is_wide ? " wide" : "",
                table);
}

// Options or a date, each word in an element of its own, as a line would otherwise break at their
// hyphens.
static void write_words(struct output *out, const char *text)
{
    char *copy = must(strdup(text));

    for (char *rest = copy; rest;) {
        html_element(out, "span", strsep(&rest, " "));
        html_markup(out, "%s", rest ? " " : "");
    }
    free(copy);
}

void html_cell(struct output *out, const struct page_cell *cell, bool is_number)
{
    static const char *const tones[] = {[TONE_PLAIN] = "",
                                        [TONE_GOOD] = " good",
                                        [TONE_RUNNING] = " running",
                                        [TONE_WARNING] = " warning",
                                        [TONE_BAD] = " bad"};
    char *unit;
    long percent = strtol(cell->text, &unit, 10);
    bool is_share = is_number && isdigit((unsigned char)*cell->text) && strcmp(unit, "%") == 0;
    const struct text classes = format_text("%s%s%s",
                                            is_number                               ? " number"
                                            : strlen(cell->text) > SHORT_TEXT_BYTES ? " long"
                                                                                    : "",
                                            is_share ? " share" : "", tones[cell->tone]);

    html_markup(out, "<td");
    if (*classes.chars)
        html_markup(out, " class=\"%s\"", classes.chars + 1);
    if (is_share)
        html_markup(out, " style=--share:%ld%%", MIN(percent, 100));
    if (!isnan(cell->order))
        html_markup(out, " data-figure=%.12g", fmin(cell->order, FLT_MAX));
    if (cell->hint) {
        html_markup(out, " title=\"");
        html_text(out, cell->hint);
        html_markup(out, "\"");
    }
    html_markup(out, ">");
    if (cell->is_badge)
        html_element(out, "span class=badge", cell->text);
    else if (!cell->link && (strncmp(cell->text, "--", 2) == 0 ||
                             (cell->is_date && isdigit((unsigned char)*cell->text))))
        write_words(out, cell->text);
    else
        html_link(out, cell->text, cell->link);
    if (cell->detail) {
        html_markup(out, " ");
        html_element(out, "small", cell->detail);
    }
    html_markup(out, "</td>");
}

static const char *text_of(struct libscols_cell *cell)
{
    const char *text = scols_cell_get_data(cell);
    return text ? text : "";
}

// The text if it is a job's id, or else NULL.
static const char *as_job(const char *text)
{
    return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789_+")] ? text : NULL;
}

// Jobs that are side by side have their ids for headings.
static void write_headings(struct output *out, struct libscols_table *lines)
{
    bool are_jobs =
        strcmp(text_of(scols_column_get_header(scols_table_get_column(lines, 0))), "Job") == 0;

    html_markup(out, "<tr>");
    for (size_t i = 0; i < scols_table_get_ncols(lines); i++) {
        struct libscols_column *column = scols_table_get_column(lines, i);
        const char *heading = text_of(scols_column_get_header(column));
        if (scols_column_is_hidden(column))
            continue;
        html_markup(out, "<th%s>", scols_column_is_right(column) ? " class=number" : "");
        html_link(out, heading, are_jobs ? as_job(heading) : NULL);
        html_markup(out, "</th>");
    }
    html_markup(out, "</tr>\n");
}

static void write_line(const struct table *table, struct libscols_line *line)
{
    struct output *out = table->out;
    struct libscols_table *lines = table->lines;

    html_markup(out, "<tr>");
    for (size_t i = 0; i < scols_table_get_ncols(lines); i++) {
        struct libscols_column *column = scols_table_get_column(lines, i);
        struct libscols_cell *source = scols_line_get_cell(line, i);
        struct page_cell cell = {text_of(source), .link = scols_cell_get_userdata(source),
                                 .order = NAN, .is_date = table->dates >> i & 1};
        if (is_one_of(text_of(scols_column_get_header(column)), "JobID JobIDRaw Job"))
            cell.link = as_job(cell.text);
        if (!scols_column_is_hidden(column))
            html_cell(out, &cell, scols_column_is_right(column));
    }
    html_markup(out, "</tr>\n");
}

void html_table_part(const struct table *table)
{
    struct libscols_table *lines = table->lines;
    const char *headings[TABLE_COLUMNS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < scols_table_get_ncols(lines); i++)
        if (!scols_column_is_hidden(scols_table_get_column(lines, i)))
            headings[count++] = text_of(scols_column_get_header(scols_table_get_column(lines, i)));
    if (!table->has_begun)
        html_table_begin(table->out, headings, count, table->has_requests);
    if (!scols_table_is_noheadings(lines))
        write_headings(table->out, lines);
    for (size_t i = 0; i < scols_table_get_nlines(lines); i++)
        write_line(table, scols_table_get_line(lines, i));
}

void html_table_end(struct output *out)
{
    html_markup(out, "</table></div>\n");
}
