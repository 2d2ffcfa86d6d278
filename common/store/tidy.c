// SPDX-License-Identifier: GPL-2.0-or-later
// Marks silent runs UNKNOWN, and deletes what keep_series and keep_jobs no longer keep.
#include "common/store/messages.h"
#include "common/store/rebuild.h"
#include "common/store/rows.h"
#include "common/store/schema.h"
#include "common/store/tables.h"
#include "common/wire/buckets.h"

// Keeps each transaction short, so that deliveries get their turn.
#define RUNS_AT_A_TIME 100

struct chosen_run {
    int64_t run, job_id, uid, time;
};

// The rows are copied first, because the caller then changes the table that they come from.
static size_t choose(struct store *store, const char *sql, int64_t first, int64_t second,
                     struct chosen_run chosen[RUNS_AT_A_TIME])
{
    sqlite3_stmt *rows = sql_bind(store, sql, "ii", first, second);
    size_t count = 0;

    while (count < RUNS_AT_A_TIME && sql_step(store, rows))
        chosen[count++] =
            (struct chosen_run){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                                sqlite3_column_int64(rows, 2), sqlite3_column_int64(rows, 3)};
    sqlite3_reset(rows);
    return count;
}

static bool rebuild_silent_runs(struct store *store, int64_t now_ms)
{
    static const char silent[] =
        "SELECT run, job_id, uid, ifnull(start_time, 0) FROM jobs"
        " WHERE state IN " OPEN_STATES
        " AND ifnull(last_reading_time, 0) < CASE state WHEN 'COMPLETING' THEN ?2 ELSE ?1 END";
    struct chosen_run runs[RUNS_AT_A_TIME];
    int64_t if_running = (now_ms - SILENCE_MS) / SECOND_MS,
            if_ended = (now_ms - RECORD_DELAY_MS) / SECOND_MS;
    size_t count = choose(store, silent, if_running, if_ended, runs);

    for (size_t i = 0; i < count; i++)
        rebuild_job(store, runs[i].job_id, runs[i].uid, runs[i].time * SECOND_MS, now_ms);
    if (count < RUNS_AT_A_TIME)
        return false;

    // A recent report from an epilog keeps a run open a little longer. If the same runs are chosen
    // again, there is no more to do for now.
    int64_t last = runs[count - 1].run;
    count = choose(store, silent, if_running, if_ended, runs);
    return count > 0 && runs[count - 1].run != last;
}

// The series of cores, processes and GPUs are inside the reports too.
static void delete_series_of(struct store *store, const struct chosen_run *chosen)
{
    struct messages messages = {0};

    rows_delete_series(store, chosen->run);
    messages_load(store, &messages, chosen->job_id, chosen->uid, chosen->run);
    Run run = messages_as_run(&messages);
    const struct message_row *rows = (const struct message_row *)messages.rows.bytes;
    for (size_t i = 0; !store->fault && i < run.n_reports; i++) {
        report_drop_detail_series(run.reports[i]);
        SQL_RUN(store, "UPDATE reports SET message = ?1 WHERE report = ?2", "mi",
                &run.reports[i]->base, rows[run.n_records + i].rowid);
    }
    messages_free(&messages);
}

static bool delete_series(struct store *store, int64_t before)
{
    static const char old[] = "SELECT run, job_id, uid, end_time FROM jobs"
                              " WHERE " END_OR_NEVER " >= ?1 AND " END_OR_NEVER " < ?2"
                              " AND EXISTS (SELECT 1 FROM samples WHERE samples.run = jobs.run)"
                              " ORDER BY " END_OR_NEVER;
    struct chosen_run runs[RUNS_AT_A_TIME];
    size_t count = choose(store, old, store->series_deleted_until, before, runs);

    for (size_t i = 0; i < count; i++)
        delete_series_of(store, &runs[i]);
    if (!store->fault)
        store->series_deleted_until = count == RUNS_AT_A_TIME ? runs[count - 1].time : before;
    return count == RUNS_AT_A_TIME;
}

static bool delete_jobs(struct store *store, int64_t before)
{
    static const char old[] = "SELECT run, job_id, uid, end_time FROM jobs WHERE " END_OR_NEVER
                              " >= ?1 AND " END_OR_NEVER " < ?2";
    struct chosen_run runs[RUNS_AT_A_TIME];
    size_t count = choose(store, old, 0, before, runs);

    for (size_t i = 0; i < count; i++) {
        rows_delete_run(store, runs[i].run);
        SQL_RUN(store, "DELETE FROM reports WHERE run = ?1", "i", runs[i].run);
        SQL_RUN(store, "DELETE FROM records WHERE run = ?1", "i", runs[i].run);
    }
    return count == RUNS_AT_A_TIME;
}

int store_tidy(struct store *store, int64_t now_ms, int64_t keep_series_ms, int64_t keep_jobs_ms,
               struct failure *failure)
{
    schema_begin_writing(store);
    bool more = rebuild_silent_runs(store, now_ms);
    if (keep_jobs_ms > 0)
        more |= delete_jobs(store, (now_ms - keep_jobs_ms) / SECOND_MS);
    if (keep_series_ms > 0)
        more |= delete_series(store, (now_ms - keep_series_ms) / SECOND_MS);
    return sql_finish(store, failure) < 0 ? -1 : more;
}
