// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/sql.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/buffer.h"

static void note_fault(struct store *store, enum fault fault, const char *cause)
{
    if (store->fault)
        return;
    store->fault = fault;
    failure_describe(&store->failure, "%s%s", cause,
                     fault == FAULT_OF_FILE
                         ? ". It is damaged, and is left as it is. Move it aside with its -wal, "
                           "-shm and -damaged files, and restore a backup"
                         : "");
    if (fault == FAULT_OF_FILE) {
        store->is_damaged = true;
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
}

void sql_fail(struct store *store, const char *cause)
{
    note_fault(store, FAULT_TRANSIENT, cause);
}

void sql_note_damage(struct store *store, const char *cause)
{
    note_fault(store, FAULT_OF_FILE, cause);
}

void sql_reject(struct store *store, const char *cause)
{
    note_fault(store, FAULT_OF_MESSAGE, cause);
}

void sql_forget_fault(struct store *store)
{
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_reset(store->prepared[i].statement);
    store->fault = NO_FAULT;
}

static enum fault fault_of(int status)
{
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        return FAULT_OF_FILE;
    return status == SQLITE_CONSTRAINT || status == SQLITE_TOOBIG || status == SQLITE_MISMATCH
               ? FAULT_OF_MESSAGE
               : FAULT_TRANSIENT;
}

void sql_check(struct store *store, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return;
    int cause = status == SQLITE_CANTOPEN ? sqlite3_system_errno(store->db) : 0;
    note_fault(store, fault_of(status), cause ? strerror(cause) : sqlite3_errmsg(store->db));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    for (size_t i = 0; i < STATEMENTS_MAX; i++) {
        if (!store->prepared[i].statement) {
            store->prepared[i].sql = sql;
            sql_check(store,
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
    sqlite3_stmt *statement = store->fault ? NULL : prepare(store, sql);
    va_list arguments;

    if (!statement)
        return NULL;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    va_start(arguments, types);
    for (int index = 1; *types; index++, types++) {
        if (*types == 'i')
            sql_check(store, sqlite3_bind_int64(statement, index, va_arg(arguments, int64_t)));
        else if (*types == 't')
            sql_check(store, sqlite3_bind_text(statement, index, va_arg(arguments, const char *),
                                               -1, SQLITE_STATIC));
        else
            sql_check(store,
                      bind_message(statement, index, va_arg(arguments, const ProtobufCMessage *)));
    }
    va_end(arguments);
    return statement;
}

bool sql_step(struct store *store, sqlite3_stmt *statement)
{
    if (store->fault)
        return false;
    int status = sqlite3_step(statement);
    sql_check(store, status);
    return status == SQLITE_ROW;
}

int64_t sql_number(struct store *store, const char *sql)
{
    sqlite3_stmt *row = sql_bind(store, sql, "");
    int64_t number = sql_step(store, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

void sql_script(struct store *store, const char *sql)
{
    if (!sql)
        sql_fail(store, "out of memory");
    if (!store->fault)
        sql_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

void sql_run_built(struct store *store, sqlite3_str *sql)
{
    char *text = sql_finish_text(store, sql, ";");

    sql_script(store, text);
    sqlite3_free(text);
}

void sql_run_formatted(struct store *store, const char *format, ...)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    va_list arguments;

    va_start(arguments, format);
    sqlite3_str_vappendf(sql, format, arguments);
    va_end(arguments);
    sql_run_built(store, sql);
}

char *sql_definition(struct store *store, const char *name)
{
    sqlite3_stmt *row = sql_bind(
        store, "SELECT sql FROM sqlite_master WHERE name = ?1 AND type IN ('table', 'view')", "t",
        name);
    char *text = NULL;

    if (sql_step(store, row) && !(text = sqlite3_mprintf("%s", sqlite3_column_text(row, 0))))
        sql_fail(store, "out of memory");
    sqlite3_reset(row);
    return text;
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

    if (!store->fault)
        sql_check(store, sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL));
    return statement;
}

int sql_finish(struct store *store, struct failure *failure)
{
    for (size_t i = 0; i < STATEMENTS_MAX; i++)
        sqlite3_reset(store->prepared[i].statement);
    if (!sqlite3_get_autocommit(store->db))
        sql_script(store, "COMMIT");
    if (!store->fault)
        return 0;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    store->fault = NO_FAULT;
    return FAIL(failure, "store %s: %s", sqlite3_db_filename(store->db, "main"),
                store->failure.text);
}

void *sql_message(sqlite3_stmt *row, int column, struct arena *arena,
                  const ProtobufCMessageDescriptor *type)
{
    const void *bytes = sqlite3_column_blob(row, column);
    return arena_unpack(arena, type, bytes, (size_t)sqlite3_column_bytes(row, column));
}

double sql_double(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}
