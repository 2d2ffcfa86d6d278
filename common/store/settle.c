// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps the jobs and nodes tables true to the records and reports.
#include <stdlib.h>

#include "common/model/runs.h"
#include "common/store/sql.h"

// New facts can only change the runs from the one that was under way a little before them.
#define LOOK_BACK_SECONDS 120

struct settling {
    struct store *store;
    struct facts facts;
    struct buffer unclaimed; // of int64_t: the old runs' ids; 0 once a run has kept its id
    int64_t now_ms;
    bool is_unsettled; // another pass is needed
};

static int compare_rows(const void *left, const void *right)
{
    const struct fact_row *a = left, *b = right;
    return COMPARE((uintptr_t)a->message, (uintptr_t)b->message);
}

static const struct fact_row *row_of(const struct settling *settling, const void *message)
{
    const struct fact_row key = {.message = message};
    const struct buffer *rows = &settling->facts.rows;
    return bsearch(&key, rows->bytes, rows->size / sizeof key, sizeof key, compare_rows);
}

static bool claim(struct settling *settling, int64_t run)
{
    int64_t *ids = (int64_t *)settling->unclaimed.bytes;

    for (size_t i = 0; run != 0 && i < settling->unclaimed.size / sizeof *ids; i++) {
        if (ids[i] == run) {
            ids[i] = 0;
            return true;
        }
    }
    return false;
}

// A run keeps the id that one of its facts already has. Returns 0 if it needs a new one.
static int64_t inherit_id(struct settling *settling, const Run *run)
{
    for (size_t i = 0; i < run->n_records + run->n_reports; i++) {
        const void *message =
            i < run->n_records ? (void *)run->records[i] : (void *)run->reports[i - run->n_records];
        int64_t id = row_of(settling, message)->run;
        if (claim(settling, id))
            return id;
    }
    return 0;
}

// A report is leaving this run, whose details of that node must be worked out anew.
static void forget_details(struct settling *settling, int64_t run, const char *node)
{
    figures_delete_details(settling->store, run, node);
    SQL_RUN(settling->store, "UPDATE reports SET detailed = 0 WHERE run = ?1", "i", run);
    settling->is_unsettled = true;
}

static void move_facts(struct settling *settling, const Run *run, int64_t id)
{
    struct store *store = settling->store;

    for (size_t i = 0; i < run->n_records; i++) {
        const struct fact_row *row = row_of(settling, run->records[i]);
        if (row->run != id)
            SQL_RUN(store, "UPDATE records SET run = ?1 WHERE rowid = ?2", "ii", id, row->rowid);
    }
    for (size_t i = 0; i < run->n_reports; i++) {
        const struct fact_row *row = row_of(settling, run->reports[i]);
        if (row->run == id)
            continue;
        if (row->run != 0)
            forget_details(settling, row->run, run->reports[i]->node);
        SQL_RUN(store, "UPDATE reports SET run = ?1, detailed = 0 WHERE report = ?2", "ii", id,
                row->rowid);
    }
}

// Details are many rows, so they are written once a run has ended, and only for nodes with news.
static void write_details(struct settling *settling, const struct summary *summary,
                          struct node_summary *node, int64_t id)
{
    struct store *store = settling->store;
    bool has_news = !summary->has_record;

    for (size_t i = 0; i < node->report_count; i++) {
        const struct fact_row *row = row_of(settling, node->reports[i]);
        if (row->is_detailed && row->run == id)
            continue;
        has_news = true;
        SQL_RUN(store, "UPDATE reports SET detailed = 1 WHERE report = ?1", "i", row->rowid);
    }
    if (!has_news || node->report_count == 0)
        return;
    if (summarize_details(&settling->facts.arena, node, summary->name) < 0) {
        sql_fail(store, "out of memory");
        return;
    }
    figures_delete_details(store, id, node->reports[0]->node);
    figures_put_details(store, row_of(settling, node->reports[0])->rowid, node);
}

static void write_run(struct settling *settling, const Run *run)
{
    struct summary *summary = summarize(&settling->facts.arena, run, settling->now_ms);
    if (!summary) {
        sql_fail(settling->store, "out of memory");
        return;
    }

    int64_t id = figures_put_run(settling->store, inherit_id(settling, run), summary);
    move_facts(settling, run, id);
    for (size_t i = 0;
         (summary->has_record || summary_state_is(summary, "UNKNOWN")) && i < summary->node_count;
         i++)
        write_details(settling, summary, &summary->nodes[i], id);
}

static void load_runs(struct settling *settling, int64_t job_id, int64_t uid, int64_t since_ms)
{
    // A closing that came ahead of its run may have been filed with a much earlier one.
    static const char recent_runs[] =
        "SELECT run FROM jobs WHERE job_id = ?1 AND +uid = ?2 AND ifnull(start_time, ?3) >= min("
        "ifnull((SELECT max(start_time) FROM jobs WHERE job_id = ?1 AND +uid = ?2 AND start_time"
        " <= ?3), 0), ifnull((SELECT min(start_time) FROM reports JOIN jobs USING (run) WHERE"
        " reports.job_id = ?1 AND reports.uid = ?2 AND start_ms >= ?3 * 1000), ?3))";
    struct store *store = settling->store;
    sqlite3_stmt *rows =
        sql_bind(store, recent_runs, "iii", job_id, uid, since_ms / SECOND_MS - LOOK_BACK_SECONDS);

    while (sql_step(store, rows)) {
        int64_t run = sqlite3_column_int64(rows, 0);
        facts_load(store, &settling->facts, job_id, uid, run);
        if (buffer_append(&settling->unclaimed, &run, sizeof run) < 0)
            sql_fail(store, "out of memory");
    }
    facts_load(store, &settling->facts, job_id, uid, 0);
}

static bool settle_once(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms,
                        int64_t now_ms)
{
    struct settling settling = {.store = store, .now_ms = now_ms};
    struct buffer *rows = &settling.facts.rows;
    struct runs runs = {0};

    load_runs(&settling, job_id, uid, since_ms);
    Run all = facts_as_run(&settling.facts);
    if (!store->fault && rows->size > 0) {
        qsort(rows->bytes, rows->size / sizeof(struct fact_row), sizeof(struct fact_row),
              compare_rows);
        if (runs_assign(&settling.facts.arena, &all, &runs) < 0)
            sql_fail(store, "out of memory");
    }
    for (size_t i = 0; !store->fault && i < runs.count; i++)
        write_run(&settling, &runs.list[i]);

    const int64_t *merged_away = (const int64_t *)settling.unclaimed.bytes;
    for (size_t i = 0; i < settling.unclaimed.size / sizeof *merged_away; i++)
        if (merged_away[i] != 0)
            figures_delete_run(store, merged_away[i]);
    buffer_free(&settling.unclaimed);
    facts_free(&settling.facts);
    return !settling.is_unsettled;
}

void settle_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms, int64_t now_ms)
{
    if (!settle_once(store, job_id, uid, since_ms, now_ms))
        settle_once(store, job_id, uid, 0, now_ms);
}
