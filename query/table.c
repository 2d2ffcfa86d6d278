// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/table.h"

#include <libsmartcols/libsmartcols.h>

#include "query/found.h"

struct libscols_table *table_new(const char *const *headings, size_t count)
{
    struct libscols_table *table = must(scols_new_table());

    scols_table_set_column_separator(table, "  ");
    // The cells are already printable, and a figure must never be cut to fit.
    scols_table_enable_noencoding(table, 1);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    for (size_t i = 0; i < count; i++) {
        bool is_number = headings[i][0] == '>';
        must(scols_table_new_column(table, headings[i] + is_number, 0,
                                    is_number ? SCOLS_FL_RIGHT : 0));
    }
    return table;
}

void table_add(struct libscols_table *table, const struct text *cells)
{
    struct libscols_line *line = must(scols_table_new_line(table, NULL));
    for (size_t i = 0; i < scols_table_get_ncols(table); i++)
        must(scols_line_set_data(line, i, cells[i].chars) == 0 ? line : NULL);
}

void table_print(struct libscols_table *table)
{
    if (!scols_table_is_empty(table)) {
        putchar('\n');
        scols_print_table(table);
    }
    scols_unref_table(table);
}
