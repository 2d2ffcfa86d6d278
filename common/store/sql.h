// SPDX-License-Identifier: GPL-2.0-or-later
// The store's handle, and statements that remember the first error.
//
// Once a statement has failed, later calls do nothing until sql_finish reports it and rolls back.
// So a transaction reads as a plain sequence, and is checked once. The other headers of this
// folder, except store.h, report failure in the same way.
#pragma once

#include <sqlite3.h>
#include <time.h>

#include "common/analysis/summary/fields.h"
#include "common/store/journal.h"
#include "common/store/store.h"

// Those that are written out, and those that are built for each table.
#define STATEMENTS_MAX (128 + 4 * SUBJECT_COUNT)

enum fault {
    NO_FAULT,
    FAULT_TRANSIENT,  // such as a lock, or a full disk
    FAULT_OF_MESSAGE, // it would come again with the same message, but not with others
    FAULT_OF_FILE,
};

struct store {
    sqlite3 *db;
    const struct migration *migrations;
    struct timespec unlocked_mtime; // of a file that is read without locks; otherwise zero
    enum fault fault;
    bool is_damaged;
    bool lacks_outcomes; // an empty temporary table stands in for that one
    bool has_starts;     // that table is known to be whole
    struct failure failure;

    // From store_attach, or NULL. The journal is read through a pointer, so that jobeff-query need
    // not load its compression.
    struct journal *journal;
    struct fresh *fresh;
    journal_read_fn *read_journal;

    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STATEMENTS_MAX];
    // Built from the tables of fields and metrics.
    char *put[SUBJECT_COUNT], *delete_of_run[SUBJECT_COUNT], *delete_of_node[SUBJECT_COUNT];
    // Deletes the items beyond a count. For a series, it only tells whether there are more rows.
    char *trim[SUBJECT_COUNT];
    char *refresh_job, *put_current_job, *put_current_node, *put_sample, *get_samples;
    int64_t answer_ms;            // the moment for which the current query is answered
    int64_t series_deleted_until; // spares store_tidy the runs that it has already been through
};

// Each of these records a fault, unless one is recorded already. sql_check takes a result code of
// SQLite's; the others record FAULT_TRANSIENT, FAULT_OF_FILE and FAULT_OF_MESSAGE.
void sql_check(struct store *store, int status);
void sql_fail(struct store *store, const char *cause);
void sql_note_damage(struct store *store, const char *cause);
void sql_reject(struct store *store, const char *cause);

// Lets the transaction go on. The caller must roll back to a savepoint.
void sql_forget_fault(struct store *store);

// Prepares on first use, so the text must outlive the store. Binds one argument to ?1, ?2... for
// each letter of `types`: i an int64_t, t a string, m a pointer to a message's base. Returns NULL
// after a fault.
sqlite3_stmt *sql_bind(struct store *store, const char *sql, const char *types, ...);

// Returns whether there is a row. Accepts NULL.
bool sql_step(struct store *store, sqlite3_stmt *statement);

#define SQL_RUN(store, ...) sql_step(store, sql_bind(store, __VA_ARGS__))

// The first column of the first row, or 0.
int64_t sql_number(struct store *store, const char *sql);

// Runs statements that are not worth keeping prepared. NULL counts as a lack of memory.
void sql_script(struct store *store, const char *sql);

// The same for text that is built or formatted as by sqlite3_mprintf. The first frees `sql`.
void sql_run_built(struct store *store, sqlite3_str *sql);
void sql_run_formatted(struct store *store, const char *format, ...);

// The text that created a table or a view, for sqlite3_free. NULL if the store has none such.
char *sql_definition(struct store *store, const char *name);

// Returns a statement that the caller must finalize, or NULL after a fault.
sqlite3_stmt *sql_prepare_once(struct store *store, const char *sql);

// Appends `end`, and returns text for sqlite3_free.
char *sql_finish_text(struct store *store, sqlite3_str *sql, const char *end);

// Commits, or rolls back and returns -1 if anything has failed.
int sql_finish(struct store *store, struct failure *failure);

// NAN for NULL.
double sql_double(sqlite3_stmt *row, int column);

// Decodes a column into the arena. Returns NULL if it holds no message of that type.
void *sql_message(sqlite3_stmt *row, int column, struct arena *arena,
                  const ProtobufCMessageDescriptor *type);
