// SPDX-License-Identifier: GPL-2.0-or-later
// Makes one list, or one table of totals, of several clusters' rows.
#pragma once

#include "common/util/buffer.h"
#include "query/source/source.h"

struct merge {
    const Query *query;
    char **last_keys;    // the fields that break a tie, as in the store; ends with NULL
    Query wider;         // what each cluster is asked: also the fields that merging needs
    const char *cluster; // whose rows are being added
    struct arena arena;
    struct buffer rows; // of struct cell *
};

void merge_begin(struct merge *merge, const Query *query);

// A row_fn, whose context is the struct merge.
void merge_add(void *merge, const struct cell *cells);

// Hands on the rows in the query's order, up to its limit, and frees all. Returns how many.
size_t merge_end(struct merge *merge, row_fn *take, void *context);
