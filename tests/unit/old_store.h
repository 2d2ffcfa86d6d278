// SPDX-License-Identifier: GPL-2.0-or-later
// A store as an earlier release would have left it, and the store that its upgrade should give.
#pragma once

#include "tests/unit/random_job.h"
#include "tests/unit/store_files.h"

// Long after all of its jobs.
#define LATER_MS (at_ms(0) + 30 * DAY_MS)

#define OLD_JOBS 6

// Makes "expected", with random jobs 1 to OLD_JOBS. Then it makes "db", which has the same messages
// but lacks `upgrades`, gpu_samples, the columns oom_kills and gpu_count, and the series
// cpu_user_cores. Some of its derived rows are wrong, missing or left over.
void make_old_store(void);

// Opens "db" for writing.
struct store *open_for_upgrade(void);

// Returns the number of transactions.
int finish_upgrade(struct store *store, int64_t budget_ms);

// Compares every row of "db" with those of "expected", ids included.
void assert_rows_as_expected(void);
