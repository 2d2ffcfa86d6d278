// SPDX-License-Identifier: GPL-2.0-or-later
// The table `long_runs`. Runs are indexed by their end, and any that ended after a period may have
// begun in it. With this table, a month of last year need not read all that came since.
#pragma once

#include "common/store/sql.h"

void long_runs_append_table(sqlite3_str *sql);

// The `begin` of its migration. The rebuild fills the table.
void long_runs_create(struct store *store);

// Lists the run if it has ended, and was long.
void long_runs_put(struct store *store, int64_t run, const struct summary *summary);

// Appends a SELECT of the column `candidate`: once, each run that may have run in that period.
void long_runs_append_candidates(sqlite3_str *sql, int64_t since, int64_t until);
