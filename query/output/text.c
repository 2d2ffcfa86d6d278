// SPDX-License-Identifier: GPL-2.0-or-later
// The output for a terminal, a file or a mail.
#include <libsmartcols/libsmartcols.h>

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

// Columns keep their widths from one part to the next, and only grow.
static void print_table_part(const struct table *table)
{
    scols_table_set_stream(table->lines, table->out->writer.stream);
    scols_table_set_column_separator(table->lines, "  ");
    // The cells are already printable, and a figure must never be cut to fit.
    scols_table_enable_noencoding(table->lines, 1);
    scols_table_set_termforce(table->lines, SCOLS_TERMFORCE_NEVER);
    scols_print_table(table->lines);
    for (size_t i = 0; i < scols_table_get_ncols(table->lines); i++) {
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
