// SPDX-License-Identifier: GPL-2.0-or-later
// The output for a terminal, a file or a mail.
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "query/base/die.h"
#include "query/output/ops.h"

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
    struct table table = TABLE_OF(out, "Partition", "", "", "");

    table_hide_headings(&table);
    for (size_t i = 0; i < MAX(left->count, right->count); i++)
        TABLE_ADD(&table, format_text("%-9s", cell_at(left->labels, left, i)).chars,
                  cell_at(left->values, left, i),
                  format_text("  %s", cell_at(right->labels, right, i)).chars,
                  cell_at(right->values, right, i));
    table_finish(&table);
}

// The library takes no least width unless it fits a terminal, so the first line is padded to it.
static void widen(struct libscols_line *first, struct libscols_column *column, size_t index,
                  bool is_last)
{
    const char *heading = scols_cell_get_data(scols_column_get_header(column));
    const char *text = scols_cell_get_data(scols_line_get_cell(first, index));
    size_t length = mbstowcs(NULL, text, 0);
    struct arena arena = {0};

    if (length == SIZE_MAX || (is_last && !scols_column_is_right(column)))
        return;
    wchar_t *wide = must(arena_array(&arena, length + 1, sizeof *wide));
    mbstowcs(wide, text, length + 1);
    int least = MAX((int)scols_column_get_whint(column), heading ? (int)strlen(heading) : 0);
    int bytes = (int)strlen(text) + MAX(least - MAX(wcswidth(wide, length), 0), 0);
    must_succeed(scols_line_set_data(
        first, index,
        must(arena_printf(&arena, "%*s", scols_column_is_right(column) ? bytes : -bytes, text))));
    arena_free(&arena);
}

// Columns keep their widths from one part to the next, and only grow.
static void print_table_part(const struct table *table)
{
    size_t count = scols_table_get_ncols(table->lines);

    for (size_t i = 0; scols_table_is_noheadings(table->lines) && i < count; i++)
        widen(scols_table_get_line(table->lines, 0), scols_table_get_column(table->lines, i), i,
              i + 1 == count);
    scols_table_set_stream(table->lines, table->out->writer.stream);
    scols_table_set_column_separator(table->lines, "  ");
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

    *out = (struct output){plain_text_writer(stdout), &ops};
    return out;
}
