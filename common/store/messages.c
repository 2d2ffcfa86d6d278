// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/messages.h"

#include "common/wire/buckets.h"

struct source {
    const ProtobufCMessageDescriptor *type;
    const char *select, *copy_aside, *delete;
};

// The + keeps SQLite on the index of runs: one job id can have very many.
#define SOURCE(type, table, columns, order, kind)                                                  \
    {                                                                                              \
        &(type),                                                                                   \
            "SELECT rowid, message, " columns " FROM " table                                       \
            " WHERE run = ?1 AND +job_id = ?2 AND uid = ?3" order,                                 \
            "INSERT INTO rejected (time, why, kind, message) SELECT strftime('%s'), 'it cannot "   \
            "be decoded', '" kind "', message FROM " table " WHERE rowid = ?1",                    \
            "DELETE FROM " table " WHERE rowid = ?1"                                               \
    }

// A row that cannot be decoded must not stop all work on its job, or all tidying.
static void set_aside(struct store *store, const struct source *source, int64_t rowid)
{
    if (sqlite3_db_readonly(store->db, "main"))
        return;
    SQL_RUN(store, source->copy_aside, "i", rowid);
    SQL_RUN(store, source->delete, "i", rowid);
}

// A report comes from the journal if that has a later one.
static void *read_message(struct store *store, struct messages *messages, sqlite3_stmt *row,
                          const struct source *source, struct ledger_id id)
{
    struct arena *arena = &messages->arena;
    bool is_report = source->type == &report__descriptor;

    if (is_report && messages->at_hand && messages->at_hand->id == id.ledger)
        return messages->at_hand;
    Report *later = NULL;
    if (store->journal && is_report &&
        store->read_journal(store->journal, arena, id, (uint64_t)sqlite3_column_int64(row, 4),
                            messages->wants_series, &later) < 0)
        sql_fail(store, JOURNAL_UNREADABLE);
    if (later && !messages->wants_series) {
        later->series = NULL;
        report_drop_detail_series(later);
        return later;
    }
    void *stored = sql_message(row, 1, arena, source->type);
    if (later && stored && report_carry_over(arena, stored, later) < 0)
        sql_fail(store, "out of memory");
    return later ? later : stored;
}

void messages_load(struct store *store, struct messages *messages, int64_t job_id, int64_t uid,
                   int64_t run)
{
    static const struct source sources[] = {
        SOURCE(record__descriptor, "records", "1, 0, 0", "", "Record"),
        SOURCE(report__descriptor, "reports", "detailed, ledger, revision", " ORDER BY node",
               "Report")};
    struct buffer *const lists[] = {&messages->records, &messages->reports};

    for (size_t i = 0; i < LENGTH(sources); i++) {
        for (sqlite3_stmt *rows = sql_bind(store, sources[i].select, "iii", run, job_id, uid);
             sql_step(store, rows);) {
            const struct ledger_id id = {(uint32_t)job_id, (uint32_t)uid,
                                         (uint64_t)sqlite3_column_int64(rows, 3)};
            void *message = read_message(store, messages, rows, &sources[i], id);
            struct message_row row = {message, sqlite3_column_int64(rows, 0), run,
                                      sqlite3_column_int(rows, 2)};
            messages->undecodable += !message;
            if (!message && !messages->leaves_undecodable)
                set_aside(store, &sources[i], row.rowid);
            if (message && (buffer_append(lists[i], &message, sizeof message) < 0 ||
                            buffer_append(&messages->rows, &row, sizeof row) < 0))
                sql_fail(store, "out of memory");
        }
    }
}

Run messages_as_run(const struct messages *messages)
{
    Run run = RUN__INIT;
    run.records = (Record **)messages->records.bytes;
    run.n_records = messages->records.size / sizeof(void *);
    run.reports = (Report **)messages->reports.bytes;
    run.n_reports = messages->reports.size / sizeof(void *);
    return run;
}

void messages_free(struct messages *messages)
{
    arena_free(&messages->arena);
    buffer_free(&messages->records);
    buffer_free(&messages->reports);
    buffer_free(&messages->rows);
}
