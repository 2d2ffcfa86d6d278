// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/table.h"

#include <libsmartcols/libsmartcols.h>
#include <string.h>

#include "query/base/die.h"
#include "query/output/ops.h"

#define LINES_AT_A_TIME 1000

struct table table_new(struct output *out, const char *const *headings, size_t count)
{
    struct table table = {out, must(scols_new_table()), .follows_text = true};

    for (size_t i = 0; i < count; i++) {
        bool is_optional = headings[i][0] == '?', is_number = headings[i][is_optional] == '>';
        table.optional |= (uint64_t)is_optional << i;
        must(scols_table_new_column(table.lines, headings[i] + is_optional + is_number, 0,
                                    is_number ? SCOLS_FL_RIGHT : 0));
    }
    return table;
}

void table_hide_headings(struct table *table)
{
    scols_table_enable_noheadings(table->lines, 1);
}

static void print_part(struct table *table)
{
    if (scols_table_is_empty(table->lines))
        return;
    if (table->follows_text)
        output_gap(table->out);
    table->out->ops->table_part(table);
    table->has_begun = true;
    scols_table_remove_lines(table->lines);
    table_hide_headings(table);
    table->follows_text = false;
    table->optional = 0;
}

void table_add(struct table *table, const char *const *cells)
{
    if (scols_table_get_nlines(table->lines) == LINES_AT_A_TIME)
        print_part(table);

    struct libscols_line *line = must(scols_table_new_line(table->lines, NULL));
    for (size_t i = 0; i < scols_table_get_ncols(table->lines); i++) {
        must_succeed(scols_line_set_data(line, i, cells[i]));
        if (strcmp(cells[i], "-") != 0)
            table->optional &= ~(UINT64_C(1) << i);
    }
}

void table_link_job(struct table *table, size_t column, const char *job)
{
    struct libscols_line *last =
        scols_table_get_line(table->lines, scols_table_get_nlines(table->lines) - 1);

    must_succeed(scols_cell_set_userdata(scols_line_get_cell(last, column), (void *)job));
}

void table_link_group(struct table *table, size_t column, struct arena *arena, size_t number)
{
    table_link_job(table, column, must(arena_printf(arena, "#group-%zu", number)));
}

struct text table_bar(const struct table *table, double fraction)
{
    return table->out->is_page ? format_text("%s", "") : format_bar(fraction);
}

void table_finish(struct table *table)
{
    for (size_t i = 0; i < scols_table_get_ncols(table->lines); i++)
        if (table->optional >> i & 1)
            scols_column_set_flags(scols_table_get_column(table->lines, i), SCOLS_FL_HIDDEN);
    print_part(table);
    if (table->has_begun && table->out->ops->table_end)
        table->out->ops->table_end(table->out);
    scols_unref_table(table->lines);
}
