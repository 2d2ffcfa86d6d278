// SPDX-License-Identifier: GPL-2.0-or-later
// Access control and filters. Every query for runs gets its condition from here.
#pragma once

#include "common/store/sql.h"

// Appends a condition on a table named `jobs`. It holds for the runs that match the filter and that
// the viewer may see.
void filter_append(sqlite3_str *sql, const Filter *filter, struct viewer viewer);

// Appends "COLUMN IN (TEXT, ...)".
void filter_append_texts(sqlite3_str *sql, const char *column, char *const *texts, size_t count);
