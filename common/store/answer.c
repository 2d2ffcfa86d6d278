// SPDX-License-Identifier: GPL-2.0-or-later
// Answers a Query, piece by piece, from one snapshot of the store.
#include "common/analysis/summary/failed_step.h"
#include "common/store/attempts.h"
#include "common/store/conditions.h"
#include "common/store/current.h"
#include "common/store/fresh.h"
#include "common/store/messages.h"
#include "common/store/namesakes.h"
#include "common/store/notes.h"
#include "common/store/open.h"
#include "common/store/samples.h"
#include "common/store/select.h"
#include "common/store/totals.h"
#include "common/util/clock.h"
#include "common/wire/buckets.h"

// Some hundredths of a second of SQLite's work.
#define KEEP_ALIVE_STEPS 500000

struct answering {
    struct store *store;
    const Query *query;
    reply_sink_fn *sink;
    void *context;
    uint32_t runs_sent;
    struct namesakes namesakes;
    struct attempts_cache attempts;
    struct fresh_reader fresh;
};

static void send_piece(struct answering *answering, const Reply *piece)
{
    struct failure failure;
    if (!answering->store->fault && answering->sink(answering->context, piece, &failure) < 0)
        sql_fail(answering->store, failure.text);
}

static void send_samples(void *context, NodeSeries *series)
{
    struct answering *answering = context;
    Reply piece = REPLY__INIT;

    series->run = answering->runs_sent;
    piece.series = &series;
    piece.n_series = 1;
    send_piece(answering, &piece);
}

static void send_run(struct answering *answering, sqlite3_stmt *row)
{
    struct store *store = answering->store;
    int64_t id = sqlite3_column_int64(row, 0), job_id = sqlite3_column_int64(row, 1),
            uid = sqlite3_column_int64(row, 2);
    OtherAttempts others = attempts_find(store, &answering->attempts, id, job_id, uid);
    struct messages messages = {.wants_series = answering->query->series};
    Reply piece = REPLY__INIT;

    messages_load(store, &messages, job_id, uid, id);
    Run run = messages_as_run(&messages), *list = &run;
    if (answering->query->series)
        samples_read(store, id, &run, send_samples, answering);
    for (size_t i = 0; !store->fault && i < run.n_reports; i++) {
        run.reports[i]->series = NULL;
        if (!answering->query->series)
            report_drop_detail_series(run.reports[i]);
        if (!answering->query->details) {
            report_keep_failed_steps(run.reports[i]);
            run.reports[i]->n_processes = run.reports[i]->n_programs = run.reports[i]->n_libraries =
                0;
        }
    }
    run.others = others.earlier + others.later > 0 ? &others : NULL;
    namesakes_find(store, &answering->namesakes, id, &messages.arena, &run);
    piece.runs = &list;
    piece.n_runs = 1;
    if (run.n_records + run.n_reports > 0)
        send_piece(answering, &piece);
    answering->runs_sent += run.n_records + run.n_reports > 0;
    messages_free(&messages);
}

static void send_row(struct answering *answering, sqlite3_stmt *cells)
{
    double numbers[ROW_FIELDS_MAX];
    char *texts[ROW_FIELDS_MAX];
    Row row = ROW__INIT, *list = &row;
    Reply piece = REPLY__INIT;

    row.numbers = numbers;
    row.texts = texts;
    for (int column = 0; column < sqlite3_column_count(cells); column++) {
        if (sqlite3_column_type(cells, column) == SQLITE_TEXT) {
            row.is_text |= UINT64_C(1) << column;
            texts[row.n_texts++] = (char *)sqlite3_column_text(cells, column);
        } else {
            numbers[row.n_numbers++] = sql_double(cells, column);
        }
    }
    piece.rows = &list;
    piece.n_rows = 1;
    send_piece(answering, &piece);
}

static int keep_alive(void *context)
{
    static const Reply nothing = REPLY__INIT;
    struct answering *answering = context;

    if (sqlite3_temp_directory && disk_room(sqlite3_temp_directory, 0) == ROOM_FOR_NOTHING)
        sql_fail(answering->store, "its disk is too full to sort so many jobs; ask for fewer");
    send_piece(answering, &nothing);
    return answering->store->fault != NO_FAULT;
}

// Whole runs in their default order come from the messages, and need no current rows.
static void choose_tables(struct answering *answering, struct question *question)
{
    static char warning[] = "another release of jobeff worked out some of these figures, so they "
                            "may differ from the jobs' reports; ask for fewer jobs to avoid that";
    static char just_started[] = "the collector has just started, so running jobs' figures may be "
                                 "up to 45 minutes old; ask again in some seconds";
    const Query *query = answering->query;
    Reply piece = REPLY__INIT;

    if (query->n_fields + query->n_order + query->filter->n_conditions == 0)
        return;
    fresh_begin(&answering->fresh, question);
    piece.warning = answering->fresh.is_lacking ? just_started : NULL;
    piece.warning = current_rows(question, wall_ms()) ? piece.warning : warning;
    if (piece.warning)
        send_piece(answering, &piece);
}

static void check_size(struct store *store, const Query *query)
{
    if (query->n_fields > ROW_FIELDS_MAX || query->n_order > ROW_FIELDS_MAX ||
        query->filter->n_conditions + query->n_having > ROW_FIELDS_MAX)
        sql_fail(store, "a query may name 64 fields at most");
    if (query->totals_by && query->n_fields == 0)
        sql_fail(store, "totals need fields");
}

int store_answer(struct store *store, const Query *query, struct viewer viewer, reply_sink_fn *sink,
                 void *context, struct failure *failure)
{
    struct answering answering = {store, query, sink, context, .namesakes.viewer = viewer};
    struct question question = {store, query, viewer, "jobs", "nodes"};
    sqlite3_str *sql = sqlite3_str_new(store->db);
    struct notes notes;
    struct periods periods;

    store->answer_ms = wall_ms();
    check_size(store, query);
    SQL_RUN(store, "BEGIN", "");
    sqlite3_progress_handler(store->db, KEEP_ALIVE_STEPS, keep_alive, &answering);
    conditions_define(&question);
    notes_define(&notes, &question, &answering.namesakes);
    periods_begin(&periods, &question);
    choose_tables(&answering, &question);
    if (query->totals_by)
        totals_append(&question, &periods, sql);
    else
        select_append_list(&question, sql);

    char *text = sql_finish_text(store, sql, "");
    sqlite3_stmt *rows = sql_prepare_once(store, text);
    while (sql_step(store, rows))
        (query->n_fields > 0 ? send_row : send_run)(&answering, rows);
    sqlite3_progress_handler(store->db, 0, NULL, NULL);
    sqlite3_finalize(rows);
    sqlite3_free(text);
    periods_free(&periods);
    namesakes_free(&answering.namesakes);
    buffer_free(&answering.attempts.attempts);
    fresh_end(&answering.fresh);
    check_unchanged(store);
    return sql_finish(store, failure);
}
