// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/add.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/runs.h"
#include "common/store/filing.h"
#include "common/store/migrations.h"
#include "common/store/rebuild.h"
#include "common/store/samples.h"
#include "common/store/starts.h"
#include "common/wire/buckets.h"
#include "common/wire/validate.h"

struct touched_job {
    int64_t job_id, uid, since_ms;
};

void add_rows(struct additions *additions, int64_t job_id, int64_t uid, int64_t since_ms)
{
    struct touched_job job = {job_id, uid, since_ms};
    if (buffer_append(&additions->touched, &job, sizeof job) < 0)
        sql_fail(additions->store, "out of memory");
}

static void carry_over_stored(struct store *store, struct arena *arena, int64_t id, Report *later)
{
    sqlite3_stmt *row = sql_bind(store, "SELECT message FROM reports WHERE report = ?1", "i", id);
    const Report *stored =
        sql_step(store, row) ? sql_message(row, 0, arena, &report__descriptor) : NULL;

    sqlite3_reset(row);
    if (stored && report_carry_over(arena, stored, later) < 0)
        sql_fail(store, "out of memory");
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
    struct filing filing;

    filing_prepare(store, arena, report, clock_error_ms, &filing);
    const struct ledger_row *row = &filing.row;
    Report *stored = &filing.report;
    int64_t id = row->report;
    if (id != 0 && report->revision <= row->revision)
        return;
    stored->series = NULL;
    if (id != 0) {
        carry_over_stored(store, arena, id, stored);
        if (stored->start_ms != row->run.start_ms)
            SQL_RUN(store, "UPDATE OR REPLACE samples_data SET time = time - ?2 WHERE report = ?1",
                    "ii", id, (row->run.start_ms - stored->start_ms) / SECOND_MS);
        SQL_RUN(store, update, "iiim", id, (int64_t)report->revision, stored->start_ms,
                &stored->base);
    } else {
        SQL_RUN(store, insert, "tiiiiim", report->node, (int64_t)report->job_id,
                (int64_t)report->uid, (int64_t)report->id, (int64_t)report->revision,
                stored->start_ms, &stored->base);
        id = sqlite3_last_insert_rowid(store->db);
    }
    samples_put(store, id, stored, report->series);

    struct fresh_run *run =
        store->fresh && filing.is_progress ? fresh_note(store->fresh, row->run) : NULL;
    if (run)
        run->must_write = true;
    if (!run || fresh_has_turn(run, additions->now_ms))
        add_rows(additions, report->job_id, report->uid, stored->start_ms);
}

static void write_if_valid(struct additions *additions, const Report *report,
                           int64_t clock_error_ms)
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

const Report *add_journaled(struct additions *additions, struct arena *arena, struct ledger_id id)
{
    struct store *store = additions->store;

    if (!store->journal || journal_revision(store->journal, id) == 0)
        return NULL;
    // Without a row, its job has been deleted, or is in a store that was replaced.
    const struct ledger_row row = filing_find(store, id);
    Report *report = NULL;
    int status =
        row.report != 0 ? journal_read(store->journal, arena, id, row.revision, true, &report) : 0;
    if (status < 0)
        sql_fail(store, JOURNAL_UNREADABLE);
    additions->job_with_gap = status > 0 ? id.job_id : additions->job_with_gap;
    if (report)
        write_if_valid(additions, report, 0);
    return report;
}

static void add_ledger(struct additions *additions, struct ledger_id id)
{
    struct arena scratch = {0};

    add_journaled(additions, &scratch, id);
    arena_free(&scratch);
}

void add_report(struct additions *additions, const Report *report, int64_t clock_error_ms)
{
    add_ledger(additions, ledger_id_of(report));
    write_if_valid(additions, report, clock_error_ms);
}

// Slurm also reports a federation's sibling that lost, and the next run of a scrontab entry that
// was changed or removed.
static bool is_of_no_run(const Record *record)
{
    return record->is_revoked || (record->is_from_scrontab && !record->has_start_time &&
                                  record->state && strcmp(record->state, "CANCELLED") == 0);
}

// The reports from a record's start on may now be of another run, or one that has ended. So the
// tables need what the journal has of them, and their details are due.
static void reopen_reports(struct additions *additions, const Record *record, int64_t start_ms)
{
    struct store *store = additions->store;
    struct buffer ledgers = {0};
    int64_t from = starts_look_back(store, record->job_id, record->uid, start_ms);

    for (sqlite3_stmt *row = sql_bind(
             store,
             STARTS_QUERY(store, "ledger",
                          "CROSS JOIN reports USING (run) WHERE time >= ?3 AND start_ms >= ?4"),
             "iiii", (int64_t)record->job_id, (int64_t)record->uid, from,
             start_ms - CLOCK_SLACK_MS);
         sql_step(store, row);)
        if (buffer_append(&ledgers, &(int64_t){sqlite3_column_int64(row, 0)}, sizeof(int64_t)) < 0)
            sql_fail(store, "out of memory");
    for (size_t i = 0; i < ledgers.size / sizeof(int64_t); i++) {
        int64_t ledger = ((const int64_t *)ledgers.bytes)[i];
        add_ledger(additions, (struct ledger_id){record->job_id, record->uid, (uint64_t)ledger});
        SQL_RUN(store,
                "UPDATE reports SET detailed = 0 WHERE job_id = ?1 AND uid = ?2 AND ledger = ?3"
                " AND detailed",
                "iii", (int64_t)record->job_id, (int64_t)record->uid, ledger);
    }
    buffer_free(&ledgers);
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
    reopen_reports(additions, record, start_ms);
    add_rows(additions, record->job_id, record->uid, start_ms);
}

static int compare_touched(const void *left, const void *right)
{
    const struct touched_job *a = left, *b = right;
    if (a->job_id != b->job_id)
        return COMPARE(a->job_id, b->job_id);
    return a->uid != b->uid ? COMPARE(a->uid, b->uid) : COMPARE(a->since_ms, b->since_ms);
}

void add_finish(struct additions *additions)
{
    struct touched_job *jobs = (struct touched_job *)additions->touched.bytes;
    size_t count = additions->touched.size / sizeof *jobs;

    if (count > 0)
        qsort(jobs, count, sizeof *jobs, compare_touched);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || jobs[i].job_id != jobs[i - 1].job_id || jobs[i].uid != jobs[i - 1].uid)
            rebuild_job(additions->store, jobs[i].job_id, jobs[i].uid, jobs[i].since_ms,
                        additions->now_ms);
    buffer_free(&additions->touched);
}
