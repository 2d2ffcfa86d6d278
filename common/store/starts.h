// SPDX-License-Identifier: GPL-2.0-or-later
// The runs of one job id in order of time. scrontab gives one id many thousands, and the index of
// `jobs` would have all of them read for each.
#pragma once

#include "common/store/sql.h"

// The table's text. starts_create is the migration, and the rebuild then fills the table.
void starts_append_table(sqlite3_str *sql);
void starts_create(struct store *store);

// Call the first before a run's row in `jobs` is changed or deleted, with the new summary or NULL.
// Call the second once the row is written.
void starts_leave(struct store *store, int64_t run, const struct summary *summary);
void starts_put(struct store *store, int64_t run, const struct summary *summary);

// Adds the runs that the first release may have begun meanwhile. Had it stored a record too, a
// rebuild would see to that.
void starts_add_missing(struct store *store);

// When a run started, or else ended.
#define RUN_TIME "coalesce(start_time, end_time, 0)"

// The text of a query on the rows of `jobs` with job id ?1 and owner ?2, which also have their
// RUN_TIME as `time`. `rest` begins with WHERE.
#define STARTS_QUERY(store, columns, rest)                                                         \
    (starts_are_whole(store)                                                                       \
         ? "SELECT " columns                                                                       \
           " FROM (SELECT * FROM starts CROSS JOIN jobs USING (job_id, uid, run)"                  \
           " WHERE starts.job_id = ?1 AND starts.uid = ?2 AND time = " RUN_TIME ") AS jobs " rest  \
         : "SELECT " columns " FROM (SELECT *, " RUN_TIME " AS time FROM jobs"                     \
           " WHERE job_id = ?1 AND +uid = ?2) AS jobs " rest)
bool starts_are_whole(struct store *store);

// The RUN_TIME from which on a message of that moment can change runs.
int64_t starts_look_back(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms);
