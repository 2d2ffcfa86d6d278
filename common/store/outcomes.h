// SPDX-License-Identifier: GPL-2.0-or-later
// The table `outcomes`, which finds the runs of one owner and name without a look at `jobs`.
#pragma once

#include "common/store/sql.h"

void outcomes_append_table(sqlite3_str *sql);

// The `begin` and the `stand_in` of its migration. The rebuild fills the table.
void outcomes_create(struct store *store);
void outcomes_stand_in(struct store *store);

// The value of the column `family` for a job. Any of the texts may be NULL.
int64_t outcomes_family(const char *name, const char *comment, const char *work_dir);

// Makes the run's row fit its summary. Only a success or a failure has one. With NULL for the
// summary, it deletes the row.
void outcomes_put(struct store *store, int64_t run, const struct summary *summary);
