// SPDX-License-Identifier: GPL-2.0-or-later
// What the store's files share: the handle, and statements that remember the first error.
//
// Once a statement has failed, later calls do nothing until sql_finish reports it and rolls back.
// So a transaction reads as a plain sequence, and is checked once.
#pragma once

#include <sqlite3.h>

#include "common/analysis/summary/fields.h"
#include "common/store/store.h"
#include "common/util/buffer.h"
#include "common/wire/buckets.h"

#define STATEMENTS_MAX 80

// The runs that time alone can change. The text must be the same as in the index on them.
#define OPEN_STATES "('RUNNING', 'SUSPENDED', 'COMPLETING')"

// Puts running jobs after all others. This text too must be the same as in the indexes.
#define END_OR_NEVER "ifnull(end_time, 1000000000000)"

enum fault {
    NO_FAULT,
    FAULT_PASSING,    // such as a lock, or a full disk
    FAULT_OF_MESSAGE, // it would come again with the same message, but not with others
    FAULT_OF_FILE,
};

struct store {
    sqlite3 *db;
    enum fault fault;
    bool is_damaged;
    struct failure failure;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    // Built from the tables of fields and metrics.
    char *put[SUBJECT_COUNT], *delete_of_run[SUBJECT_COUNT], *delete_of_node[SUBJECT_COUNT];
    char *refresh_job, *put_sample, *get_samples;
    int64_t series_deleted_until; // spares store_tidy the runs that it has already been through
};

void sql_check(struct store *store, int status);
void sql_fail(struct store *store, const char *cause);
void sql_note_damage(struct store *store, const char *cause);
void sql_reject(struct store *store, const char *cause);
void sql_forget_fault(struct store *store);

// Prepares on first use, so the text must outlive the store. Binds one argument to ?1, ?2... for
// each letter of `types`: i an int64_t, t a string, m a pointer to a message's base.
sqlite3_stmt *sql_bind(struct store *store, const char *sql, const char *types, ...);

// Returns whether there is a row. Accepts NULL.
bool sql_step(struct store *store, sqlite3_stmt *statement);

#define SQL_RUN(store, ...) sql_step(store, sql_bind(store, __VA_ARGS__))

// The first column of the first row, or 0.
int64_t sql_number(struct store *store, const char *sql);

// For SQL that runs once.
void sql_script(struct store *store, const char *sql);

// The caller finalizes it.
sqlite3_stmt *sql_prepare_once(struct store *store, const char *sql);

// Appends `end`, and returns text for sqlite3_free.
char *sql_finish_text(struct store *store, sqlite3_str *sql, const char *end);

// Commits, or rolls back and returns -1 if anything has failed.
int sql_finish(struct store *store, struct failure *failure);

// NULL if the column holds no such message.
void *sql_message(sqlite3_stmt *row, int column, struct arena *arena,
                  const ProtobufCMessageDescriptor *type);

// open.c: fails if the store is marked as damaged.
void store_check_mark(struct store *store);

// tables.c
void tables_append(sqlite3_str *sql);

// Whether that field of a series is stored as a whole number of these.
bool column_is_scaled(const struct field *field);
#define SCALED_UNITS 1e4

// schema.c
void schema_check(struct store *store, enum store_mode mode);
void schema_begin_writing(struct store *store);
void schema_build_statements(struct store *store, enum store_mode mode);

// select.c and filter.c
char *select_build(struct store *store, const Query *query, struct viewer viewer);
void filter_append(sqlite3_str *sql, const Filter *filter, struct viewer viewer);

// facts.c
struct fact_row {
    const void *message;
    int64_t rowid, run;
    bool is_detailed; // of a report: the tables of details are up to date with it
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

// add.c

struct adding {
    struct store *store;
    bool has_room_for_series;
    struct buffer touched; // the jobs that adding_rebuild_jobs has yet to settle
};

void adding_record(struct adding *adding, const Record *record);
void adding_report(struct adding *adding, const Report *report, int64_t clock_error_ms);
void adding_rebuild_jobs(struct adding *adding, int64_t now_ms);

// figures.c: the plain tables.

// Returns the run's id, which is new if `run` is 0.
int64_t figures_put_run(struct store *store, int64_t run, const struct summary *summary);
// They are filed under `report`, which is any of the node's.
void figures_put_details(struct store *store, int64_t report, const struct node_summary *node);
void figures_delete_details(struct store *store, int64_t run, const char *node);
void figures_delete_run(struct store *store, int64_t run);
void figures_delete_series(struct store *store, int64_t run);

// settle.c: assigns a job's facts from since_ms on to runs, and rewrites those runs' summaries.
void rebuild_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms,
                 int64_t now_ms);
