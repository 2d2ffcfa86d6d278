// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/add.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/runs.h"
#include "common/store/migrations.h"
#include "common/store/rebuild.h"
#include "common/store/tables.h"
#include "common/wire/buckets.h"
#include "common/wire/validate.h"

// While a run stays RUNNING, its row in `jobs` is rewritten this often at most. Otherwise a job on
// n nodes would cost n squared. A job's report is made from the messages, and does not lag.
#define REFRESH_SECONDS 20

struct touched_job {
    int64_t job_id, uid, since_ms;
};

// A report's row in the table `reports`.
struct report_row {
    int64_t report, start_ms;
    bool summary_is_fresh;
    const Report *stored; // the revision before, or NULL
};

static void touch(struct additions *additions, uint32_t job_id, uint32_t uid, int64_t since_ms)
{
    struct touched_job job = {job_id, uid, since_ms};
    if (buffer_append(&additions->touched, &job, sizeof job) < 0)
        sql_fail(additions->store, "out of memory");
}

// Slurm also reports a federation's sibling that lost, and the next run of a scrontab entry that
// was changed or removed.
static bool is_of_no_run(const Record *record)
{
    return record->is_revoked || (record->is_from_scrontab && !record->has_start_time &&
                                  record->state && strcmp(record->state, "CANCELLED") == 0);
}

void add_record(struct additions *additions, const Record *record)
{
    static const char put[] =
        "INSERT INTO records (run, job_id, uid, submit_time, restart_count, resize, precedence,"
        " message, derivation) VALUES (0, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"
        " ON CONFLICT (job_id, uid, submit_time, restart_count, resize) DO UPDATE"
        " SET precedence = ?6, message = ?7 WHERE ?6 < precedence";

    char resize[64] = "";

    if (!record_is_valid(record)) {
        sql_reject(additions->store, "its figures are out of bounds");
        return;
    }
    if (is_of_no_run(record))
        return;
    // Requeueing a job that has ended reports that ending again, with a later time.
    int64_t precedence = 2 * record->end_time + record->requeued;
    if (record->resizing)
        snprintf(resize, sizeof resize, "at %" PRId64 " from %zu nodes", record->end_time,
                 record->n_node_cpus);
    SQL_RUN(additions->store, put, "iiiitimi", (int64_t)record->job_id, (int64_t)record->uid,
            record->submit_time, (int64_t)record->restart_count, resize, precedence, &record->base,
            derivation);
    int64_t start_ms = record_start_ms(record);
    SQL_RUN(additions->store,
            "UPDATE reports SET detailed = 0 WHERE job_id = ?1 AND uid = ?2 AND start_ms >= ?3 AND "
            "detailed",
            "iii", (int64_t)record->job_id, (int64_t)record->uid, start_ms - CLOCK_SLACK_MS);
    touch(additions, record->job_id, record->uid, start_ms);
}

static void add_sample(struct store *store, const Report *report, const struct report_row *filed,
                       size_t bucket, struct span span)
{
    int64_t time = (filed->start_ms + span.from_ms) / SECOND_MS;
    double seconds = (double)(span.to_ms - span.from_ms) / 1000;
    sqlite3_stmt *put = sql_bind(store, store->put_sample, "ii", filed->report, time);
    int column = 3;

    if (!put)
        return;
    sqlite3_bind_double(put, column++, seconds);
    FOR_EACH_METRIC (metric) {
        double value =
            metric_in_series(metric, buckets_value(report->series, bucket, metric), seconds);
        if (!metrics[metric].series.name)
            continue;
        if (isfinite(value))
            sqlite3_bind_double(
                put, column, metric_series_is_whole(metric) ? value : round(value * SCALED_UNITS));
        column++;
    }
    sql_step(store, put);
}

static void add_series(struct store *store, const Report *report, const struct report_row *filed)
{
    static const char clear[] = "DELETE FROM samples_data WHERE report = ?1 AND time >= ?2";
    const Series *series = report->series;

    if (buckets_count(series) == 0)
        return;
    SQL_RUN(store, clear, "ii", filed->report, (filed->start_ms + series->from_ms) / SECOND_MS);
    for (size_t i = 0; i < buckets_count(series); i++) {
        struct span span;
        if (buckets_span(series, i, (struct span){0, report->end_ms}, &span))
            add_sample(store, report, filed, i, span);
    }
}

// A small error may only be the message's time in transit, and is ignored. A larger one is rounded,
// so that buckets still start on whole seconds.
static int64_t clock_correction(int64_t error_ms)
{
    return llabs(error_ms) < CLOCK_SLACK_MS ? 0 : llround((double)error_ms / 1000) * SECOND_MS;
}

// Returns false if the store has this revision, or a later one.
static bool find_row(struct store *store, struct arena *arena, const Report *report,
                     int64_t clock_error_ms, struct report_row *filed)
{
    static const char find[] = "SELECT report, start_ms, revision,"
                               " CASE state WHEN 'RUNNING' THEN last_reading_time END, message"
                               " FROM reports LEFT JOIN jobs USING (run)"
                               " WHERE reports.job_id = ?1 AND reports.uid = ?2 AND ledger = ?3";
    sqlite3_stmt *row = sql_bind(store, find, "iii", (int64_t)report->job_id, (int64_t)report->uid,
                                 (int64_t)report->id);

    int64_t start_ms = report->start_ms + clock_correction(clock_error_ms + report->clock_step_ms);

    if (!sql_step(store, row)) {
        *filed = (struct report_row){.start_ms = start_ms};
        return true;
    }
    *filed = (struct report_row){.report = sqlite3_column_int64(row, 0),
                                 .start_ms = sqlite3_column_int64(row, 1)};
    filed->summary_is_fresh = (filed->start_ms + report->end_ms) / SECOND_MS <
                              sqlite3_column_int64(row, 3) + REFRESH_SECONDS;
    filed->stored = sql_message(row, 4, arena, &report__descriptor);
    if ((int64_t)report->revision <= sqlite3_column_int64(row, 2))
        return false;

    // A message that was held up makes its sender's clock look slow, never fast. So of the
    // corrected start times, the earliest is kept.
    if (start_ms <= filed->start_ms - CLOCK_SLACK_MS) {
        SQL_RUN(store, "UPDATE OR REPLACE samples_data SET time = time - ?2 WHERE report = ?1",
                "ii", filed->report, (filed->start_ms - start_ms) / SECOND_MS);
        filed->start_ms = start_ms;
        filed->summary_is_fresh = false;
    }
    return true;
}

// Gives the copy the whole series of its cores and GPUs. Returns -1 when memory runs out.
static int carry_over_series(struct arena *arena, const Report *stored, Report *copy)
{
    Cores *cores = arena_array(arena, 1, sizeof *cores);
    Gpu *gpus = arena_array(arena, copy->n_gpus, sizeof *gpus), **latest = copy->gpus;

    if (!cores || !gpus || !(copy->gpus = arena_array(arena, copy->n_gpus, sizeof(void *))))
        return -1;
    if (stored->series_cut)
        SET_FIELD(copy, series_cut, true);
    if (copy->cores && stored->cores && stored->cores->series) {
        *cores = *copy->cores;
        copy->cores = cores;
        if (!(cores->series = buckets_splice(arena, stored->cores->series, cores->series)))
            return -1;
    }
    for (size_t i = 0; i < copy->n_gpus; i++) {
        gpus[i] = *latest[i];
        copy->gpus[i] = &gpus[i];
        if (i < stored->n_gpus && stored->gpus[i]->series &&
            !(gpus[i].series = buckets_splice(arena, stored->gpus[i]->series, gpus[i].series)))
            return -1;
    }
    return 0;
}

// To a node, a later run of a scrontab entry looks like a requeue. The last run's record tells.
static bool follows_scrontab_run(struct store *store, struct arena *arena, const Report *report)
{
    if (!report->environment_record || report->environment_record->restart_count == 0)
        return false;
    sqlite3_stmt *row = sql_bind(store,
                                 "SELECT message FROM records WHERE job_id = ?1 AND uid = ?2 ORDER "
                                 "BY submit_time DESC LIMIT 1",
                                 "ii", (int64_t)report->job_id, (int64_t)report->uid);
    const Record *last =
        sql_step(store, row) ? sql_message(row, 0, arena, &record__descriptor) : NULL;

    sqlite3_reset(row);
    return last && last->is_from_scrontab;
}

static void write_report(struct additions *additions, struct arena *arena, const Report *report,
                         int64_t clock_error_ms)
{
    static const char insert[] =
        "INSERT INTO reports (run, node, job_id, uid, ledger, revision, start_ms,"
        " message) VALUES (0, ?1, ?2, ?3, ?4, ?5, ?6, ?7)";
    static const char update[] = "UPDATE reports SET revision = ?2, start_ms = ?3, message = ?4, "
                                 "detailed = 0 WHERE report = ?1";
    struct store *store = additions->store;
    struct report_row filed;
    Record environment_record;

    if (!find_row(store, arena, report, clock_error_ms, &filed))
        return;
    Report stored = *report;
    stored.start_ms = filed.start_ms;
    stored.series = NULL;
    if (follows_scrontab_run(store, arena, report)) {
        environment_record = *report->environment_record;
        SET_FIELD(&environment_record, is_from_scrontab, true);
        stored.environment_record = &environment_record;
    }
    if (filed.stored && carry_over_series(arena, filed.stored, &stored) < 0)
        sql_fail(store, "out of memory");
    if (filed.report != 0) {
        SQL_RUN(store, update, "iiim", filed.report, (int64_t)report->revision, filed.start_ms,
                &stored.base);
    } else {
        SQL_RUN(store, insert, "tiiiiim", report->node, (int64_t)report->job_id,
                (int64_t)report->uid, (int64_t)report->id, (int64_t)report->revision,
                filed.start_ms, &stored.base);
        filed.report = sqlite3_last_insert_rowid(store->db);
    }
    add_series(store, report, &filed);
    if (!filed.summary_is_fresh || report->steps_running == 0 || report->has_batch_wait_status)
        touch(additions, report->job_id, report->uid, filed.start_ms);
}

void add_report(struct additions *additions, const Report *report, int64_t clock_error_ms)
{
    struct arena scratch = {0};
    struct buffer encoded = {0};
    Report *cut = NULL;

    if (!report_is_valid(report)) {
        sql_reject(additions->store, "its figures are out of bounds");
    } else if (additions->has_room_for_series) {
        write_report(additions, &scratch, report, clock_error_ms);
    } else if (buffer_append_message(&encoded, &report->base) == 0 &&
               (cut = arena_unpack(&scratch, &report__descriptor, encoded.bytes, encoded.size))) {
        report_cut_series(cut);
        write_report(additions, &scratch, cut, clock_error_ms);
    } else {
        sql_fail(additions->store, "out of memory");
    }
    buffer_free(&encoded);
    arena_free(&scratch);
}

static int compare_touched(const void *left, const void *right)
{
    const struct touched_job *a = left, *b = right;
    if (a->job_id != b->job_id)
        return COMPARE(a->job_id, b->job_id);
    return a->uid != b->uid ? COMPARE(a->uid, b->uid) : COMPARE(a->since_ms, b->since_ms);
}

void add_finish(struct additions *additions, int64_t now_ms)
{
    struct touched_job *jobs = (struct touched_job *)additions->touched.bytes;
    size_t count = additions->touched.size / sizeof *jobs;

    if (count > 0)
        qsort(jobs, count, sizeof *jobs, compare_touched);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || jobs[i].job_id != jobs[i - 1].job_id || jobs[i].uid != jobs[i - 1].uid)
            rebuild_job(additions->store, jobs[i].job_id, jobs[i].uid, jobs[i].since_ms, now_ms);
    buffer_free(&additions->touched);
}
