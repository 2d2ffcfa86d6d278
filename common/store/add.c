// SPDX-License-Identifier: GPL-2.0-or-later
// Writes records, reports and their series.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/model/runs.h"
#include "common/store/sql.h"

// While a run merely goes on, its row in `jobs` is rewritten this often at most. Otherwise a job on
// n nodes would cost n squared. Queries work from the reports, and never see the lag.
#define REFRESH_SECONDS 20

struct touched_job {
    int64_t job_id, uid, since_ms;
};

struct adding {
    struct store *store;
    struct buffer touched; // of struct touched_job
};

// Where a report is filed.
struct filing {
    int64_t report, run, start_ms;
    bool summary_is_fresh;
};

static void touch(struct adding *adding, uint32_t job_id, uint32_t uid, int64_t since_ms)
{
    struct touched_job job = {job_id, uid, since_ms};
    if (buffer_append(&adding->touched, &job, sizeof job) < 0)
        sql_fail(adding->store, "out of memory");
}

static void add_record(struct adding *adding, const Record *record)
{
    static const char put[] =
        "INSERT INTO records (run, job_id, uid, submit_time, restart_count, resize, precedence,"
        " message) VALUES (0, ?1, ?2, ?3, ?4, ?5, ?6, ?7)"
        " ON CONFLICT (job_id, uid, submit_time, restart_count, resize) DO UPDATE"
        " SET precedence = ?6, message = ?7 WHERE ?6 < precedence";
    // Requeueing a job that has ended reports that ending again, with a later time.
    int64_t precedence = 2 * record->end_time + record->requeued;
    char resize[64] = "";

    if (record->resizing)
        snprintf(resize, sizeof resize, "at %" PRId64 " from %zu nodes", record->end_time,
                 record->n_node_cpus);
    SQL_RUN(adding->store, put, "iiiitim", (int64_t)record->job_id, (int64_t)record->uid,
            record->submit_time, (int64_t)record->restart_count, resize, precedence, &record->base);
    touch(adding, record->job_id, record->uid,
          (record->has_start_time ? record->start_time : record->end_time) * SECOND_MS);
}

static void add_sample(struct store *store, const Report *report, const struct filing *filing,
                       int64_t from_ms, int64_t to_ms, const struct values *values)
{
    int64_t time = (filing->start_ms + from_ms) / SECOND_MS;
    double seconds = (double)(to_ms - from_ms) / 1000;
    sqlite3_stmt *put =
        sql_bind(store, store->put_sample, "itii", filing->run, report->node, filing->report, time);
    int column = 5;

    if (!put)
        return;
    sqlite3_bind_double(put, column++, seconds);
    FOR_EACH_METRIC (metric) {
        double value = values_in_series(values, metric, seconds);
        if (!metrics[metric].series_name)
            continue;
        if (isfinite(value))
            sqlite3_bind_double(put, column, value);
        column++;
    }
    sql_step(store, put);
}

static void add_series(struct store *store, const Report *report, const struct filing *filing)
{
    static const char clear[] =
        "DELETE FROM samples WHERE run = ?1 AND node = ?2 AND report = ?3 AND time >= ?4";
    const Series *series = report->series;

    if (!series || series->n_buckets == 0)
        return;
    SQL_RUN(store, clear, "itii", filing->run, report->node, filing->report,
            (filing->start_ms + series->from_ms) / SECOND_MS);
    for (size_t i = 0; i < series->n_buckets; i++) {
        int64_t edge = series->from_ms + (int64_t)i * series->width_ms;
        int64_t from = MAX(edge, 0), to = MIN(edge + series->width_ms, report->end_ms);
        struct values values = values_decode(series->buckets[i]);
        if (to > from)
            add_sample(store, report, filing, from, to, &values);
    }
}

// An error within the slack may be the message's time in transit. Whole seconds keep buckets on
// their edges.
static int64_t clock_correction(int64_t error_ms)
{
    return llabs(error_ms) < CLOCK_SLACK_MS ? 0 : llround((double)error_ms / 1000) * SECOND_MS;
}

// Returns false if the store has this revision, or a later one.
static bool find_filing(struct store *store, const Report *report, int64_t clock_error_ms,
                        struct filing *filing)
{
    static const char find[] = "SELECT report, run, start_ms, revision, CASE state WHEN 'RUNNING' "
                               "THEN last_reading_time END"
                               " FROM reports LEFT JOIN jobs USING (run)"
                               " WHERE reports.job_id = ?1 AND reports.uid = ?2 AND ledger = ?3";
    sqlite3_stmt *row = sql_bind(store, find, "iii", (int64_t)report->job_id, (int64_t)report->uid,
                                 (int64_t)report->id);

    if (!sql_step(store, row)) {
        *filing =
            (struct filing){.start_ms = report->start_ms +
                                        clock_correction(clock_error_ms + report->clock_step_ms)};
        return true;
    }
    *filing = (struct filing){.report = sqlite3_column_int64(row, 0),
                              .run = sqlite3_column_int64(row, 1),
                              .start_ms = sqlite3_column_int64(row, 2)};
    filing->summary_is_fresh = (filing->start_ms + report->end_ms) / SECOND_MS <
                               sqlite3_column_int64(row, 4) + REFRESH_SECONDS;
    return (int64_t)report->revision > sqlite3_column_int64(row, 3);
}

static void add_report(struct adding *adding, const Report *report, int64_t clock_error_ms)
{
    static const char put[] =
        "INSERT OR REPLACE INTO reports (report, run, job_id, uid, ledger, revision, start_ms,"
        " message) VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
    struct store *store = adding->store;
    struct filing filing;

    if (!find_filing(store, report, clock_error_ms, &filing))
        return;
    Report stored = *report;
    stored.start_ms = filing.start_ms;
    stored.series = NULL;
    SQL_RUN(store, put, "iiiiiiim", filing.report, filing.run, (int64_t)report->job_id,
            (int64_t)report->uid, (int64_t)report->id, (int64_t)report->revision, filing.start_ms,
            &stored.base);
    filing.report = sqlite3_last_insert_rowid(store->db);
    add_series(store, report, &filing);
    if (!filing.summary_is_fresh || report->steps_running == 0 || report->has_batch_wait_status)
        touch(adding, report->job_id, report->uid, filing.start_ms);
}

static int compare_touched(const void *left, const void *right)
{
    const struct touched_job *a = left, *b = right;
    if (a->job_id != b->job_id)
        return COMPARE(a->job_id, b->job_id);
    return a->uid != b->uid ? COMPARE(a->uid, b->uid) : COMPARE(a->since_ms, b->since_ms);
}

static void settle_touched(struct adding *adding, int64_t now_ms)
{
    struct touched_job *jobs = (struct touched_job *)adding->touched.bytes;
    size_t count = adding->touched.size / sizeof *jobs;

    if (count > 0)
        qsort(jobs, count, sizeof *jobs, compare_touched);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || jobs[i].job_id != jobs[i - 1].job_id || jobs[i].uid != jobs[i - 1].uid)
            settle_job(adding->store, jobs[i].job_id, jobs[i].uid, jobs[i].since_ms, now_ms);
}

int store_add(struct store *store, const struct delivery *deliveries, size_t count, int64_t now_ms,
              struct failure *failure)
{
    struct adding adding = {.store = store};

    SQL_RUN(store, "BEGIN IMMEDIATE", "");
    for (const struct delivery *delivery = deliveries; delivery < deliveries + count; delivery++) {
        for (size_t i = 0; i < delivery->request->n_records; i++)
            add_record(&adding, delivery->request->records[i]);
        for (size_t i = 0; i < delivery->request->n_reports; i++)
            add_report(&adding, delivery->request->reports[i], delivery->clock_error_ms);
    }
    settle_touched(&adding, now_ms);
    buffer_free(&adding.touched);
    return sql_finish(store, failure);
}
