// SPDX-License-Identifier: GPL-2.0-or-later
// Answers a Query, piece by piece, from one snapshot of the store.
#include <string.h>

#include "common/store/sql.h"

#define SAMPLES_IN_A_PIECE 256

struct answering {
    struct store *store;
    const Query *query;
    reply_sink_fn *sink;
    void *context;
    uint32_t runs_sent;
};

static void send_piece(struct answering *answering, const Reply *piece)
{
    struct failure failure;
    if (!answering->store->failed && answering->sink(answering->context, piece, &failure) < 0)
        sql_fail(answering->store, failure.text);
}

static Sample *read_sample(sqlite3_stmt *row, struct arena *arena)
{
    Sample *sample = arena_message(arena, &sample__descriptor);
    int column = 3;

    if (!sample || !(sample->values = arena_array(arena, METRIC_COUNT, sizeof(double))))
        return NULL;
    sample->time = sqlite3_column_int64(row, 1);
    sample->seconds = sqlite3_column_double(row, 2);
    FOR_EACH_METRIC (metric) {
        if (!metrics[metric].series.name)
            continue;
        if (sqlite3_column_type(row, column) != SQLITE_NULL) {
            sample->known |= UINT64_C(1) << metric;
            sample->values[sample->n_values++] = sqlite3_column_double(row, column);
        }
        column++;
    }
    return sample;
}

static bool is_of_node(sqlite3_stmt *row, const char *node)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    return name && strcmp(name, node) == 0;
}

// Sends the current row and the next of the same node. Returns whether rows are left.
static bool send_samples(struct answering *answering, sqlite3_stmt *rows)
{
    struct arena arena = {0};
    Sample *samples[SAMPLES_IN_A_PIECE];
    NodeSeries series = NODE_SERIES__INIT, *list = &series;
    Reply piece = REPLY__INIT;
    const char *node = (const char *)sqlite3_column_text(rows, 0);
    bool more = true;

    series.run = answering->runs_sent;
    series.node = node ? arena_strdup(&arena, node) : NULL;
    series.samples = samples;
    do {
        if (!series.node || !(samples[series.n_samples++] = read_sample(rows, &arena)))
            sql_fail(answering->store, "out of memory");
        more = sql_step(answering->store, rows);
    } while (more && series.node && series.n_samples < SAMPLES_IN_A_PIECE &&
             is_of_node(rows, series.node));
    piece.series = &list;
    piece.n_series = 1;
    send_piece(answering, &piece);
    arena_free(&arena);
    return more;
}

static void send_run(struct answering *answering, int64_t id, int64_t job_id, int64_t uid)
{
    struct store *store = answering->store;
    struct facts facts = {0};
    Reply piece = REPLY__INIT;

    facts_load(store, &facts, job_id, uid, id);
    Run run = facts_as_run(&facts), *list = &run;
    for (size_t i = 0; !store->failed && i < run.n_reports; i++) {
        if (!answering->query->series)
            report_drop_series(run.reports[i]);
        if (!answering->query->details)
            run.reports[i]->n_steps = run.reports[i]->n_processes = 0;
    }
    piece.runs = &list;
    piece.n_runs = 1;
    send_piece(answering, &piece);
    facts_free(&facts);

    if (answering->query->series) {
        sqlite3_stmt *rows = sql_bind(store, store->get_samples, "i", id);
        for (bool more = sql_step(store, rows); more;)
            more = send_samples(answering, rows);
    }
    answering->runs_sent++;
}

#define RUNS_WHERE(condition)                                                                      \
    "SELECT run, job_id, uid FROM jobs WHERE (" condition ") AND (?3 OR uid = ?4)"                 \
    " ORDER BY ifnull(start_time, end_time) DESC, run DESC"

static sqlite3_stmt *find_runs(struct store *store, const Query *query, struct viewer viewer)
{
    const char *sql = RUNS_WHERE("job_id = ?1 OR array_job_id = ?1 OR het_job_id = ?1");
    int64_t detail = 0;

    if (query->has_report_id) {
        sql = RUNS_WHERE("run IN (SELECT run FROM reports WHERE job_id = ?1 AND ledger = ?2)");
        detail = (int64_t)query->report_id;
    } else if (query->has_array_task_id) {
        sql = RUNS_WHERE("array_job_id = ?1 AND array_task_id = ?2");
        detail = query->array_task_id;
    } else if (query->has_het_job_offset) {
        sql = RUNS_WHERE("het_job_id = ?1 AND het_job_offset = ?2");
        detail = query->het_job_offset;
    }
    return sql_bind(store, sql, "iiii", (int64_t)query->job_id, detail, (int64_t)viewer.sees_all,
                    (int64_t)viewer.uid);
}

int store_answer(struct store *store, const Query *query, struct viewer viewer, reply_sink_fn *sink,
                 void *context, struct failure *failure)
{
    struct answering answering = {store, query, sink, context, 0};

    SQL_RUN(store, "BEGIN", "");
    sqlite3_stmt *rows = find_runs(store, query, viewer);
    while (sql_step(store, rows))
        send_run(&answering, sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                 sqlite3_column_int64(rows, 2));
    return sql_finish(store, failure);
}
