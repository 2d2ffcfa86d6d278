// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/sql.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// How long to wait for another program's lock. The sender then spools, and tries again.
#define BUSY_MS 1000

void sql_fail(struct store *store, const char *cause)
{
    if (!store->failed)
        failure_describe(&store->failure, "%s", cause);
    store->failed = true;
}

static void check(struct store *store, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return;
    int cause = status == SQLITE_CANTOPEN ? sqlite3_system_errno(store->db) : 0;
    sql_fail(store, cause ? strerror(cause) : sqlite3_errmsg(store->db));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    for (size_t i = 0; i < STATEMENTS_MAX; i++) {
        if (!store->prepared[i].statement) {
            store->prepared[i].sql = sql;
            check(store,
                  sqlite3_prepare_v2(store->db, sql, -1, &store->prepared[i].statement, NULL));
        }
        if (store->prepared[i].sql == sql)
            return store->prepared[i].statement;
    }
    sql_fail(store, "too many statements");
    return NULL;
}

static int bind_message(sqlite3_stmt *statement, int index, const ProtobufCMessage *message)
{
    struct buffer encoded = {0};
    if (buffer_append_message(&encoded, message) < 0)
        return SQLITE_NOMEM;
    return sqlite3_bind_blob(statement, index, encoded.bytes, (int)encoded.size, free);
}

sqlite3_stmt *sql_bind(struct store *store, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = store->failed ? NULL : prepare(store, sql);
    va_list arguments;

    if (!statement)
        return NULL;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    va_start(arguments, types);
    for (int index = 1; *types; index++, types++) {
        if (*types == 'i')
            check(store, sqlite3_bind_int64(statement, index, va_arg(arguments, int64_t)));
        else if (*types == 't')
            check(store, sqlite3_bind_text(statement, index, va_arg(arguments, const char *), -1,
                                           SQLITE_STATIC));
        else
            check(store,
                  bind_message(statement, index, va_arg(arguments, const ProtobufCMessage *)));
    }
    va_end(arguments);
    return statement;
}

bool sql_step(struct store *store, sqlite3_stmt *statement)
{
    if (store->failed)
        return false;
    int status = sqlite3_step(statement);
    check(store, status);
    return status == SQLITE_ROW;
}

void sql_script(struct store *store, const char *sql)
{
    if (!sql)
        sql_fail(store, "out of memory");
    if (!store->failed)
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

char *sql_finish_text(struct store *store, sqlite3_str *sql, const char *end)
{
    sqlite3_str_appendall(sql, end);
    char *text = sqlite3_str_finish(sql);
    if (!text)
        sql_fail(store, "out of memory");
    return text;
}

sqlite3_stmt *sql_prepare_once(struct store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    if (!store->failed)
        check(store, sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL));
    return statement;
}

int sql_finish(struct store *store, struct failure *failure)
{
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_reset(store->prepared[i].statement);
    if (!sqlite3_get_autocommit(store->db))
        sql_script(store, "COMMIT");
    if (!store->failed)
        return 0;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    store->failed = false;
    return FAIL(failure, "store %s: %s", sqlite3_db_filename(store->db, "main"),
                store->failure.text);
}

void *sql_message(struct store *store, sqlite3_stmt *row, int column, struct arena *arena,
                  const ProtobufCMessageDescriptor *type)
{
    const void *bytes = sqlite3_column_blob(row, column);
    void *message = arena_unpack(arena, type, bytes, (size_t)sqlite3_column_bytes(row, column));
    if (!message)
        sql_fail(store, "a stored message cannot be decoded");
    return message;
}

struct store *store_open(const char *path, enum store_mode mode, struct failure *failure)
{
    int flags =
        mode == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    struct store *store = calloc(1, sizeof *store);

    if (!store) {
        failure_describe(failure, "%m");
        return NULL;
    }
    check(store, sqlite3_open_v2(path, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL));
    if (!store->failed) {
        sqlite3_busy_timeout(store->db, BUSY_MS);
        schema_check(store, mode);
        schema_build_statements(store, mode);
    }
    if (!store->failed)
        return store;
    failure_describe(failure, "store %s: %s", path, store->failure.text);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->db);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        sqlite3_free(store->put[subject]);
        sqlite3_free(store->delete_of_run[subject]);
        sqlite3_free(store->delete_of_node[subject]);
    }
    sqlite3_free(store->put_sample);
    sqlite3_free(store->get_samples);
    free(store);
}
