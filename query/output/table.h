// SPDX-License-Identifier: GPL-2.0-or-later
// Tables for an output. A long one is printed as it grows, so it takes constant memory.
#pragma once

#include "query/output/output.h"

#define TABLE_COLUMNS_MAX 64

struct table {
    struct output *out;
    struct libscols_table *lines; // those not printed yet
    uint64_t optional;            // a bit for each optional column that has held only dashes so far
    uint64_t dates;               // a bit for each column of dates, which a page keeps whole
    bool has_requests;            // sbatch's options, which do not fit a telephone beside anything
    bool has_begun;               // some lines are printed
    bool follows_text;            // a gap comes first; true unless the caller clears it
    const char
        *spare; // headings with commas between them, which go in turn if a terminal is narrow
};

// A heading that starts with '>' belongs to a column of numbers, aligned to the right. Before that,
// '?' marks an optional column, which is left out if all its cells are dashes.
struct table table_new(struct output *out, const char *const *headings, size_t count);
void table_hide_headings(struct table *table);

// Takes as many printable cells as there are headings.
void table_add(struct table *table, const char *const *cells);

// In a page, these make a cell of the last line a link: to a job, and to the page's nth
// SECTION_GROUP, counted from 1. The id must last until the table is finished.
void table_link_job(struct table *table, size_t column, const char *job);
void table_link_group(struct table *table, size_t column, struct arena *arena, size_t number);

// A bar made of characters. It is empty in a page, whose percentages have bars of their own.
struct text table_bar(const struct table *table, double fraction);

#define TABLE_OF(out, ...)                                                                         \
    table_new(out, (const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})))
#define TABLE_ADD(table, ...) table_add(table, (const char *[]){__VA_ARGS__})

// Prints the remaining lines and frees the table. One without lines prints nothing.
void table_finish(struct table *table);
