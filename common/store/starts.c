// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/starts.h"

#include <math.h>

#include "common/store/tables.h"
#include "common/store/upgrade.h"

// A new message can change the run that was under way this long before it, and later runs.
#define LOOK_BACK_SECONDS 120

// An epilog's report that arrived before the rest of its run was given to the last run that held
// its node. It is looked for in this many.
#define EARLIER_RUNS 8

void starts_append_table(sqlite3_str *sql)
{
    sqlite3_str_appendall(sql,
                          "CREATE TABLE starts ( -- the runs of each job id in order of time\n"
                          "  job_id INTEGER NOT NULL,\n"
                          "  uid INTEGER NOT NULL,\n"
                          "  time INTEGER NOT NULL, -- jobs.start_time, or else jobs.end_time\n"
                          "  run INTEGER NOT NULL, -- jobs.run\n"
                          "  PRIMARY KEY (job_id, uid, time, run)\n"
                          ") WITHOUT ROWID;\n");
}

void starts_create(struct store *store)
{
    tables_create_own(store, "starts", starts_append_table);
}

static int64_t time_of(const struct summary *summary)
{
    return (int64_t)(isfinite(summary->start_time) ? summary->start_time
                     : isfinite(summary->end_time) ? summary->end_time
                                                   : 0);
}

void starts_leave(struct store *store, int64_t run, const struct summary *summary)
{
    sqlite3_stmt *row =
        sql_bind(store, "SELECT job_id, uid, " RUN_TIME " FROM jobs WHERE run = ?1", "i", run);

    if (sql_step(store, row) && !(summary && time_of(summary) == sqlite3_column_int64(row, 2)))
        SQL_RUN(store,
                "DELETE FROM starts WHERE job_id = ?1 AND uid = ?2 AND time = ?3 AND run = ?4",
                "iiii", (int64_t)sqlite3_column_int64(row, 0),
                (int64_t)sqlite3_column_int64(row, 1), (int64_t)sqlite3_column_int64(row, 2), run);
    sqlite3_reset(row);
}

void starts_put(struct store *store, int64_t run, const struct summary *summary)
{
    SQL_RUN(store, "INSERT OR IGNORE INTO starts (job_id, uid, time, run) VALUES (?1, ?2, ?3, ?4)",
            "iiii", (int64_t)summary->job_id, (int64_t)summary->uid, time_of(summary), run);
}

void starts_add_missing(struct store *store)
{
    sql_script(store,
               "INSERT OR IGNORE INTO starts (job_id, uid, time, run) SELECT job_id, uid, " RUN_TIME
               ", run FROM jobs WHERE run IN (SELECT run FROM jobs WHERE state IN " OPEN_STATES
               " UNION ALL SELECT run FROM jobs WHERE run > (SELECT max(run) FROM records))");
}

bool starts_are_whole(struct store *store)
{
    store->has_starts = store->has_starts || (upgrade_last_stale_run(store) == 0 && !store->fault);
    return store->has_starts;
}

int64_t starts_look_back(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms)
{
    int64_t since = since_ms / SECOND_MS - LOOK_BACK_SECONDS, from = INT64_MIN;
    sqlite3_stmt *rows =
        sql_bind(store,
                 STARTS_QUERY(store,
                              "time, start_time NOT NULL, EXISTS (SELECT 1 FROM reports"
                              " WHERE reports.run = jobs.run AND start_ms >= ?3 * 1000)",
                              "WHERE time <= ?3 ORDER BY time DESC"),
                 "iii", job_id, uid, since);

    for (int earlier = 0; earlier <= EARLIER_RUNS && sql_step(store, rows);) {
        if (!sqlite3_column_int(rows, 1))
            continue;
        if (earlier++ == 0 || sqlite3_column_int(rows, 2))
            from = sqlite3_column_int64(rows, 0);
    }
    sqlite3_reset(rows);
    return from;
}
