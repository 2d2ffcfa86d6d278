// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/filing.h"

#include <math.h>
#include <stdlib.h>

#include "common/analysis/summary/runs.h"

struct ledger_row filing_find(struct store *store, struct ledger_id id)
{
    static const char find[] =
        "SELECT report, revision, run, start_ms, state IN ('RUNNING', 'SUSPENDED')"
        " FROM reports LEFT JOIN jobs USING (run)"
        " WHERE reports.job_id = ?1 AND reports.uid = ?2 AND ledger = ?3";
    sqlite3_stmt *row =
        sql_bind(store, find, "iii", (int64_t)id.job_id, (int64_t)id.uid, (int64_t)id.ledger);
    struct ledger_row found = {0};

    if (sql_step(store, row))
        found = (struct ledger_row){
            sqlite3_column_int64(row, 0),
            (uint64_t)sqlite3_column_int64(row, 1),
            {sqlite3_column_int64(row, 2), id.job_id, id.uid, sqlite3_column_int64(row, 3)},
            sqlite3_column_int(row, 4)};
    sqlite3_reset(row);
    return found;
}

// A small error may only be the message's time in transit, and is ignored. A larger one is rounded,
// so that buckets still start on whole seconds.
static int64_t clock_correction(int64_t error_ms)
{
    return llabs(error_ms) < CLOCK_SLACK_MS ? 0 : llround((double)error_ms / 1000) * SECOND_MS;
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

static void mark_scrontab(struct store *store, struct arena *arena, Report *report)
{
    Record *marked = arena_array(arena, 1, sizeof *marked);

    if (!marked) {
        sql_fail(store, "out of memory");
        return;
    }
    *marked = *report->environment_record;
    SET_FIELD(marked, is_from_scrontab, true);
    report->environment_record = marked;
}

void filing_prepare(struct store *store, struct arena *arena, const Report *report,
                    int64_t clock_error_ms, struct filing *filing)
{
    const struct ledger_row row = filing_find(store, ledger_id_of(report));
    int64_t start_ms = report->start_ms + clock_correction(clock_error_ms + report->clock_step_ms);

    // A message that was held up makes its sender's clock look slow, never fast. So of the
    // corrected start times, the earliest is kept.
    bool keeps_start = row.report != 0 && start_ms > row.run.start_ms - CLOCK_SLACK_MS;
    *filing = (struct filing){row, *report,
                              keeps_start && row.is_live && !report->closing &&
                                  !report->has_batch_wait_status};
    filing->report.start_ms = keeps_start ? row.run.start_ms : start_ms;
    filing->report.has_clock_step_ms = false;
    if (follows_scrontab_run(store, arena, report))
        mark_scrontab(store, arena, &filing->report);
}
