// SPDX-License-Identifier: GPL-2.0-or-later
// The text of the tables. SQLite keeps the comments, so `.schema` documents a store to whoever
// opens it.
//
// Samples and details are most of a store. To save space, their rows name a report instead of a run
// and a node, and hold rates as whole numbers. A view of each such table undoes both.
#pragma once

#include "common/store/sql.h"

// SQLite uses a partial index, or one on an expression, only for a query with the very same text.
// These are the states of runs that Slurm has yet to report as ended, and a sort key that puts
// running jobs after all others.
#define OPEN_STATES "('RUNNING', 'SUSPENDED', 'COMPLETING')"
#define END_OR_NEVER "ifnull(end_time, 1000000000000)"

// Appends the statements that create every table, view and index.
void tables_append(sqlite3_str *sql);

// Whether that field of a series is stored multiplied by SCALED_UNITS, and rounded.
bool column_is_scaled(const struct field *field);
#define SCALED_UNITS 1e4
