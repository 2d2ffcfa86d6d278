// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/rebuild.h"

#include <stdlib.h>

#include "common/analysis/summary/runs.h"
#include "common/store/fresh.h"
#include "common/store/messages.h"
#include "common/store/rows.h"
#include "common/store/starts.h"
#include "common/util/clock.h"

struct rebuilding {
    struct store *store;
    struct messages messages;
    struct buffer unused_ids; // of int64_t: the old runs' ids; 0 once a run has kept its id
    int64_t now_ms;
    bool needs_another_pass; // a run has lost a report, and its details with it
};

static int compare_rows(const void *left, const void *right)
{
    const struct message_row *a = left, *b = right;
    return COMPARE((uintptr_t)a->message, (uintptr_t)b->message);
}

static const struct message_row *row_of(const struct rebuilding *rebuilding, const void *message)
{
    const struct message_row key = {.message = message};
    const struct buffer *rows = &rebuilding->messages.rows;
    return bsearch(&key, rows->bytes, rows->size / sizeof key, sizeof key, compare_rows);
}

static bool take_id(struct rebuilding *rebuilding, int64_t run)
{
    int64_t *ids = (int64_t *)rebuilding->unused_ids.bytes;

    for (size_t i = 0; run != 0 && i < rebuilding->unused_ids.size / sizeof *ids; i++) {
        if (ids[i] == run) {
            ids[i] = 0;
            return true;
        }
    }
    return false;
}

static const struct message_row *row_at(const struct rebuilding *rebuilding, const Run *run,
                                        size_t index)
{
    return row_of(rebuilding, index < run->n_records
                                  ? (void *)run->records[index]
                                  : (void *)run->reports[index - run->n_records]);
}

// A run keeps the id that one of its messages already has. Returns 0 if it needs a new one.
static int64_t inherit_id(struct rebuilding *rebuilding, const Run *run)
{
    for (size_t i = 0; i < run->n_records + run->n_reports; i++) {
        int64_t id = row_at(rebuilding, run, i)->run;
        if (take_id(rebuilding, id))
            return id;
    }
    return 0;
}

// A report is leaving this run, whose details of that node must be worked out anew.
static void forget_details(struct rebuilding *rebuilding, int64_t run, const char *node)
{
    rows_delete_details(rebuilding->store, run, node);
    SQL_RUN(rebuilding->store, "UPDATE reports SET detailed = 0 WHERE run = ?1", "i", run);
    rebuilding->needs_another_pass = true;
}

static void move_messages(struct rebuilding *rebuilding, const Run *run, int64_t id)
{
    struct store *store = rebuilding->store;

    for (size_t i = 0; i < run->n_records; i++) {
        const struct message_row *row = row_of(rebuilding, run->records[i]);
        if (row->run != id)
            SQL_RUN(store, "UPDATE records SET run = ?1 WHERE rowid = ?2", "ii", id, row->rowid);
    }
    for (size_t i = 0; i < run->n_reports; i++) {
        const struct message_row *row = row_of(rebuilding, run->reports[i]);
        if (row->run == id)
            continue;
        if (row->run != 0)
            forget_details(rebuilding, row->run, run->reports[i]->node);
        SQL_RUN(store, "UPDATE reports SET run = ?1, detailed = 0 WHERE report = ?2", "ii", id,
                row->rowid);
    }
}

static bool has_details(const struct summary *summary)
{
    return summary->has_record || summary_state_is(summary, "UNKNOWN");
}

static void put_details(struct rebuilding *rebuilding, const struct summary *summary,
                        const struct node_summary *node, int64_t id)
{
    struct arena arena = {0};
    struct node_summary detailed = *node;

    if (node->report_count == 0)
        return;
    if (summarize_details(&arena, &detailed, summary->name) < 0)
        sql_fail(rebuilding->store, "out of memory");
    else
        rows_put_details(rebuilding->store, id, row_of(rebuilding, node->reports[0])->rowid,
                         &detailed);
    arena_free(&arena);
}

// Details are many rows, so they are written once a run has ended, and only for nodes whose
// reports have changed. The utilization of GPUs also depends on the batch script's span.
static void write_details(struct rebuilding *rebuilding, const struct summary *summary,
                          const struct node_summary *node, int64_t id, bool has_new_script)
{
    bool has_changed = !summary->has_record || (has_new_script && node->gpus.count > 0);

    for (size_t i = 0; i < node->report_count; i++) {
        const struct message_row *row = row_of(rebuilding, node->reports[i]);
        has_changed |= !row->is_detailed || row->run != id;
    }
    if (has_changed)
        put_details(rebuilding, summary, node, id);
}

// Whether it has ended, and its rows were written from these very messages. A record that changes
// marks its run's reports as not detailed.
static bool is_settled(const struct rebuilding *rebuilding, const Run *run, int64_t id)
{
    bool has_ended = false;

    for (size_t i = 0; i < run->n_records + run->n_reports; i++) {
        const struct message_row *row = row_at(rebuilding, run, i);
        if (row->run != id || !row->is_detailed)
            return false;
        has_ended |= i < run->n_records && !run->records[i]->resizing;
    }
    return has_ended && run->n_reports > 0;
}

static void write_run(struct rebuilding *rebuilding, const Run *run)
{
    int64_t id = inherit_id(rebuilding, run);

    if (id != 0 && is_settled(rebuilding, run, id))
        return;
    struct summary *summary = summarize(&rebuilding->messages.arena, run, rebuilding->now_ms);
    if (!summary) {
        sql_fail(rebuilding->store, "out of memory");
        return;
    }

    bool has_new_script = false;

    id = rows_put_run(rebuilding->store, id, summary);
    fresh_put(rebuilding->store, id, summary, true, rebuilding->now_ms);
    move_messages(rebuilding, run, id);
    for (size_t i = 0; i < run->n_reports; i++) {
        const struct message_row *row = row_of(rebuilding, run->reports[i]);
        has_new_script |= run->reports[i]->has_batch_step && !(row->is_detailed && row->run == id);
    }
    if (!has_details(summary))
        return;
    for (size_t i = 0; i < summary->node_count; i++)
        write_details(rebuilding, summary, &summary->nodes[i], id, has_new_script);
    SQL_RUN(rebuilding->store, "UPDATE reports SET detailed = 1 WHERE run = ?1 AND NOT detailed",
            "i", id);
}

// From that RUN_TIME on.
static void load_runs(struct rebuilding *rebuilding, int64_t job_id, int64_t uid, int64_t from)
{
    struct store *store = rebuilding->store;
    sqlite3_stmt *rows =
        sql_bind(store, STARTS_QUERY(store, "run", "WHERE time >= ?3"), "iii", job_id, uid, from);

    while (sql_step(store, rows)) {
        int64_t run = sqlite3_column_int64(rows, 0);
        messages_load(store, &rebuilding->messages, job_id, uid, run);
        if (buffer_append(&rebuilding->unused_ids, &run, sizeof run) < 0)
            sql_fail(store, "out of memory");
    }
    messages_load(store, &rebuilding->messages, job_id, uid, 0);
}

// Makes row_of work. Returns whether there are any messages.
static bool index_rows(struct rebuilding *rebuilding)
{
    struct buffer *rows = &rebuilding->messages.rows;

    if (rebuilding->store->fault || rows->size == 0)
        return false;
    qsort(rows->bytes, rows->size / sizeof(struct message_row), sizeof(struct message_row),
          compare_rows);
    return true;
}

static struct runs assign_runs(struct rebuilding *rebuilding, int64_t job_id, int64_t uid,
                               int64_t from)
{
    struct runs runs = {0};

    load_runs(rebuilding, job_id, uid, from);
    Run all = messages_as_run(&rebuilding->messages);
    if (index_rows(rebuilding) && runs_assign(&rebuilding->messages.arena, &all, &runs) < 0)
        sql_fail(rebuilding->store, "out of memory");
    return runs;
}

static void rebuilding_free(struct rebuilding *rebuilding)
{
    buffer_free(&rebuilding->unused_ids);
    messages_free(&rebuilding->messages);
}

static bool rebuild_once(struct store *store, int64_t job_id, int64_t uid, int64_t from,
                         int64_t now_ms)
{
    struct rebuilding rebuilding = {.store = store, .now_ms = now_ms};
    const struct runs runs = assign_runs(&rebuilding, job_id, uid, from);

    for (size_t i = 0; !store->fault && i < runs.count; i++)
        write_run(&rebuilding, &runs.list[i]);

    const int64_t *merged_away = (const int64_t *)rebuilding.unused_ids.bytes;
    for (size_t i = 0; i < rebuilding.unused_ids.size / sizeof *merged_away; i++)
        if (merged_away[i] != 0)
            rows_delete_run(store, merged_away[i]);
    rebuilding_free(&rebuilding);
    return !rebuilding.needs_another_pass;
}

void rebuild_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms, int64_t now_ms)
{
    int64_t from = starts_look_back(store, job_id, uid, since_ms);

    if (!rebuild_once(store, job_id, uid, from, now_ms))
        rebuild_once(store, job_id, uid, from, now_ms);
}

// Whether this release would sort the job's messages into other runs than they are in.
static bool needs_sorting(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms)
{
    struct rebuilding rebuilding = {.store = store, .messages.leaves_undecodable = true};
    const struct runs runs =
        assign_runs(&rebuilding, job_id, uid, starts_look_back(store, job_id, uid, since_ms));
    bool differs = false;

    for (size_t i = 0; !store->fault && i < runs.count; i++) {
        const Run *run = &runs.list[i];
        int64_t id = inherit_id(&rebuilding, run);
        for (size_t j = 0; j < run->n_records + run->n_reports; j++)
            differs |= row_at(&rebuilding, run, j)->run != id;
    }
    differs &= rebuilding.messages.undecodable == 0;
    rebuilding_free(&rebuilding);
    return differs;
}

static void sort_again(struct store *store, int64_t job_id, int64_t uid, int64_t now_ms)
{
    static const char oldest[] = "SELECT start_time FROM jobs WHERE job_id = ?1 AND +uid = ?2 AND"
                                 " start_time NOT NULL ORDER BY run DESC LIMIT 1 OFFSET ?3";
    sqlite3_stmt *row = sql_bind(store, oldest, "iii", job_id, uid, (int64_t)SORTED_RUNS_MAX);
    int64_t since_ms = sql_step(store, row) ? sqlite3_column_int64(row, 0) * SECOND_MS : 0;

    sqlite3_reset(row);
    if (needs_sorting(store, job_id, uid, since_ms))
        rebuild_job(store, job_id, uid, since_ms, now_ms);
}

// Whether the rebuild meets this job id for the first time.
static bool is_first_of_job(struct store *store, const struct conversion *conversion)
{
    sqlite3_stmt *later = sql_bind(
        store, "SELECT 1 FROM jobs WHERE job_id = ?1 AND +uid = ?2 AND run > ?3 AND +run <= ?4",
        "iiii", conversion->job_id, conversion->uid, conversion->run, conversion->first_run);
    bool is_first = conversion->next_node == 0 && !sql_step(store, later);

    sqlite3_reset(later);
    return is_first;
}

// Returns whether it got to the last node.
static bool rewrite_run(struct rebuilding *rebuilding, struct conversion *conversion,
                        int64_t began_ms)
{
    const Run run = messages_as_run(&rebuilding->messages);
    const struct summary *summary =
        summarize(&rebuilding->messages.arena, &run, conversion->now_ms);

    if (!summary) {
        sql_fail(rebuilding->store, "out of memory");
        return true;
    }
    // Each call loads the whole run again. At least as much time then goes into its nodes.
    int64_t loaded_ms = monotonic_ms(),
            deadline = conversion->budget_ms > 0
                           ? MAX(began_ms + conversion->budget_ms, 2 * loaded_ms - began_ms)
                           : 0;
    int64_t count = has_details(summary) ? (int64_t)summary->node_count : 0;

    if (conversion->next_node == 0)
        rows_put_run(rebuilding->store, conversion->run, summary);
    while (conversion->next_node < count) {
        put_details(rebuilding, summary, &summary->nodes[conversion->next_node++], conversion->run);
        if (ms_until(deadline) == 0)
            break;
    }
    return conversion->next_node >= count;
}

bool rebuild_run(struct store *store, struct conversion *conversion)
{
    struct rebuilding rebuilding = {.store = store, .messages.leaves_undecodable = true};
    int64_t job_id = conversion->job_id, uid = conversion->uid;

    if (is_first_of_job(store, conversion))
        sort_again(store, job_id, uid, conversion->now_ms);

    int64_t began_ms = monotonic_ms();
    messages_load(store, &rebuilding.messages, job_id, uid, conversion->run);
    if (rebuilding.messages.undecodable > 0)
        sql_reject(store, "a message cannot be decoded");
    bool is_done = !index_rows(&rebuilding) || rewrite_run(&rebuilding, conversion, began_ms);
    rebuilding_free(&rebuilding);
    return is_done;
}
