// SPDX-License-Identifier: GPL-2.0-or-later
// Aligned tables on standard output.
#pragma once

#include "common/report/format.h"

// A heading that starts with '>' belongs to a column of numbers, aligned to the right.
struct libscols_table *table_new(const char *const *headings, size_t count);

// Takes as many cells as there are headings.
void table_add(struct libscols_table *table, const struct text *cells);

// Prints after a blank line, and frees.
void table_print(struct libscols_table *table);
