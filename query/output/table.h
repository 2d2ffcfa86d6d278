// SPDX-License-Identifier: GPL-2.0-or-later
// Aligned tables on standard output. A long one is printed as it grows.
#pragma once

#include "common/analysis/summary/format.h"

struct table {
    struct libscols_table *lines;
    uint64_t
        optional; // a bit for each column that has held only dashes so far, and may be left out
    bool has_begun;
    bool follows_text; // so a blank line comes first
};

// A heading that starts with '>' belongs to a column of numbers, aligned to the right. Before that,
// '?' marks a column to leave out if it is empty.
struct table table_new(const char *const *headings, size_t count);
void table_hide_headings(struct table *table);

// Takes as many printable cells as there are headings.
void table_add(struct table *table, const char *const *cells);

#define TABLE_OF(...)                                                                              \
    table_new((const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})))
#define TABLE_ADD(table, ...) table_add(table, (const char *[]){__VA_ARGS__})

// Prints the rest, and frees.
void table_finish(struct table *table);
