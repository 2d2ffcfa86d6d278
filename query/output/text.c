// SPDX-License-Identifier: GPL-2.0-or-later
// The output for a terminal, a file or a mail.
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/output/ops.h"
#include "query/output/terminal.h"

#define SEPARATOR "  "
#define FOLDED_COLUMNS_MIN 30

static void print_link(struct output *out, const char *label, const char *url)
{
    output_write(out, TEXT_LINE, "%s: %s", label, url);
}

static void print_headline(struct output *out, const char *text, const char *state,
                           enum outcome outcome)
{
    (void)state;
    (void)outcome;
    output_write(out, TEXT_HEADING, "%s", text);
}

static void print_gauges(struct output *out, const struct gauge *gauges, size_t count)
{
    text_gauges(&out->writer, gauges, count);
}

static const char *cell_at(const char *const *cells, const struct facts *facts, size_t index)
{
    return index < facts->count ? cells[index] : "";
}

static void print_facts(struct output *out, const struct facts *left, const struct facts *right)
{
    if (out->writer.columns < TEXT_COLUMNS) {
        output_gap(out);
        for (const struct facts *facts = left; facts; facts = facts == left ? right : NULL)
            for (size_t i = 0; i < facts->count; i++)
                output_write(out, TEXT_LINE, "%-10s %s", facts->labels[i], facts->values[i]);
        return;
    }
    struct table table = TABLE_OF(out, "Partition", "", "", "");
    table_hide_headings(&table);
    for (size_t i = 0; i < MAX(left->count, right->count); i++)
        TABLE_ADD(&table, format_text("%-9s", cell_at(left->labels, left, i)).chars,
                  cell_at(left->values, left, i),
                  format_text("  %s", cell_at(right->labels, right, i)).chars,
                  cell_at(right->values, right, i));
    table_finish(&table);
}

static int width_of(const char *text)
{
    size_t length = text ? mbstowcs(NULL, text, 0) : 0;

    if (length == 0 || length == SIZE_MAX)
        return 0;
    wchar_t *wide = must(calloc(length + 1, sizeof *wide));
    mbstowcs(wide, text, length + 1);
    int width = MAX(wcswidth(wide, length), 0);
    free(wide);
    return width;
}

static const char *heading_of(struct libscols_column *column)
{
    const char *heading = scols_cell_get_data(scols_column_get_header(column));

    return heading ? heading : "";
}

// The library takes no least width unless it fits a terminal, so the first line is padded to it.
static void widen(struct libscols_line *first, struct libscols_column *column, size_t index,
                  bool is_last)
{
    const char *text = scols_cell_get_data(scols_line_get_cell(first, index));
    struct arena arena = {0};

    if (is_last && !scols_column_is_right(column))
        return;
    int least = MAX((int)scols_column_get_whint(column), (int)strlen(heading_of(column)));
    int bytes = (int)strlen(text) + MAX(least - width_of(text), 0);
    must_succeed(scols_line_set_data(
        first, index,
        must(arena_printf(&arena, "%*s", scols_column_is_right(column) ? bytes : -bytes, text))));
    arena_free(&arena);
}

// With the space after it. 0 if it is hidden.
static int column_width(struct libscols_table *lines, size_t index)
{
    struct libscols_column *column = scols_table_get_column(lines, index);
    int width = width_of(heading_of(column));

    for (size_t i = 0; i < scols_table_get_nlines(lines); i++)
        width = MAX(width, width_of(scols_cell_get_data(
                               scols_line_get_cell(scols_table_get_line(lines, i), index))));
    return scols_column_is_hidden(column) ? 0 : width + (int)strlen(SEPARATOR);
}

static void drop_spare_columns(const struct table *table)
{
    size_t count = scols_table_get_ncols(table->lines);
    int excess = -terminal.columns - (int)strlen(SEPARATOR);
    struct arena arena = {0};

    for (size_t i = 0; i < count; i++)
        excess += column_width(table->lines, i);
    for (char **spare = split_list(&arena, table->spare); *spare && excess > 0; spare++) {
        for (size_t i = 0; i < count; i++) {
            struct libscols_column *column = scols_table_get_column(table->lines, i);
            if (strcmp(heading_of(column), *spare) == 0) {
                excess -= column_width(table->lines, i);
                scols_column_set_flags(column, SCOLS_FL_HIDDEN);
            }
        }
    }
    arena_free(&arena);
}

// Columns keep their widths from one part to the next, and only grow.
static void print_table_part(const struct table *table)
{
    size_t count = scols_table_get_ncols(table->lines);

    if (table->spare && !table->has_begun && terminal.has_width)
        drop_spare_columns(table);
    for (size_t i = 0; scols_table_is_noheadings(table->lines) && i < count; i++)
        widen(scols_table_get_line(table->lines, 0), scols_table_get_column(table->lines, i), i,
              i + 1 == count);
    scols_table_set_stream(table->lines, table->out->writer.stream);
    scols_table_set_column_separator(table->lines, SEPARATOR);
    // The cells are already printable, and a figure must never be cut to fit.
    scols_table_enable_noencoding(table->lines, 1);
    scols_table_set_termforce(table->lines, SCOLS_TERMFORCE_NEVER);
    scols_print_table(table->lines);
    for (size_t i = 0; i < count; i++) {
        struct libscols_column *column = scols_table_get_column(table->lines, i);
        scols_column_set_whint(column, (double)scols_column_get_width(column));
    }
}

struct output *output_open_text(struct arena *arena)
{
    static const struct output_ops ops = {
        .link = print_link,
        .headline = print_headline,
        .gauges = print_gauges,
        .facts = print_facts,
        .table_part = print_table_part,
        .plot = text_plot,
    };
    struct output *out = must(arena_array(arena, 1, sizeof *out));

    *out = (struct output){plain_text_writer(stdout), &ops, .is_page = false};
    out->writer.columns = MIN(MAX(terminal.columns, FOLDED_COLUMNS_MIN), TEXT_COLUMNS);
    return out;
}
