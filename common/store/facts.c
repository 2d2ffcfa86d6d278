// SPDX-License-Identifier: GPL-2.0-or-later
// Loads the records and reports that summaries are worked out from.
#include "common/store/sql.h"

static void load(struct store *store, sqlite3_stmt *rows, int64_t run,
                 const ProtobufCMessageDescriptor *type, struct facts *facts, struct buffer *list)
{
    while (sql_step(store, rows)) {
        void *message = sql_message(store, rows, 1, &facts->arena, type);
        struct fact_row row = {message, sqlite3_column_int64(rows, 0), run,
                               sqlite3_column_int(rows, 2)};
        if (buffer_append(list, &message, sizeof message) < 0 ||
            buffer_append(&facts->rows, &row, sizeof row) < 0)
            sql_fail(store, "out of memory");
    }
}

void facts_load(struct store *store, struct facts *facts, int64_t job_id, int64_t uid, int64_t run)
{
    // The + keeps SQLite on the index of runs: one job id can have very many.
    static const char records[] =
        "SELECT rowid, message, 1 FROM records WHERE run = ?1 AND +job_id = ?2 AND uid = ?3";
    static const char reports[] = "SELECT report, message, detailed FROM reports WHERE run = ?1 "
                                  "AND +job_id = ?2 AND uid = ?3";

    load(store, sql_bind(store, records, "iii", run, job_id, uid), run, &record__descriptor, facts,
         &facts->records);
    load(store, sql_bind(store, reports, "iii", run, job_id, uid), run, &report__descriptor, facts,
         &facts->reports);
}

Run facts_as_run(const struct facts *facts)
{
    Run run = RUN__INIT;
    run.records = (Record **)facts->records.bytes;
    run.n_records = facts->records.size / sizeof(void *);
    run.reports = (Report **)facts->reports.bytes;
    run.n_reports = facts->reports.size / sizeof(void *);
    return run;
}

void facts_free(struct facts *facts)
{
    arena_free(&facts->arena);
    buffer_free(&facts->records);
    buffer_free(&facts->reports);
    buffer_free(&facts->rows);
}
