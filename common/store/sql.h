// SPDX-License-Identifier: GPL-2.0-or-later
// What the store's files share: the handle, and statements that remember the first error.
//
// Once a statement has failed, later calls do nothing until sql_finish reports it and rolls back.
// So a transaction reads as a plain sequence, and is checked once.
#pragma once

#include <sqlite3.h>

#include "common/buffer.h"
#include "common/model/fields.h"
#include "common/store/store.h"

#define STATEMENTS_MAX 48

struct store {
    sqlite3 *db;
    bool failed;
    struct failure failure;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    // Built from the tables of fields and metrics.
    char *put_job, *put_node, *put_sample, *get_samples;
    int64_t series_deleted_until; // spares store_tidy the runs that it has already been through
};

void sql_fail(struct store *store, const char *cause);

// Prepares on first use, so the text must outlive the store. Binds one argument to ?1, ?2... for
// each letter of `types`: i an int64_t, t a string, m a pointer to a message's base.
sqlite3_stmt *sql_bind(struct store *store, const char *sql, const char *types, ...);

// Returns whether there is a row. Accepts NULL.
bool sql_step(struct store *store, sqlite3_stmt *statement);

#define SQL_RUN(store, ...) sql_step(store, sql_bind(store, __VA_ARGS__))

// For SQL that runs once.
void sql_script(struct store *store, const char *sql);

// Commits, or rolls back and returns -1 if anything has failed.
int sql_finish(struct store *store, struct failure *failure);

// NULL, and a failure, if the column holds no such message.
void *sql_message(struct store *store, sqlite3_stmt *row, int column, struct arena *arena,
                  const ProtobufCMessageDescriptor *type);

// schema.c
void schema_check(struct store *store, enum store_mode mode);
void schema_build_statements(struct store *store);

// facts.c
struct fact_row {
    const void *message;
    int64_t rowid, run;
};

// A job's records and reports, and the rows that they came from. Zeroed to begin with.
struct facts {
    struct arena arena;
    struct buffer records, reports, rows;
};

// Adds the facts of a run. Run 0 holds those that are not assigned yet.
void facts_load(struct store *store, struct facts *facts, int64_t job_id, int64_t uid, int64_t run);
Run facts_as_run(const struct facts *facts);
void facts_free(struct facts *facts);

// settle.c: assigns a job's facts from since_ms on to runs, and rewrites those runs' summaries.
void settle_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms, int64_t now_ms);
