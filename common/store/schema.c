// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/schema.h"

#include "common/store/migrations.h"
#include "common/store/open.h"
#include "common/store/starts.h"
#include "common/store/tables.h"
#include "common/store/upgrade.h"

#define APPLICATION_ID 0x6a656666 // "jeff"

static void check_format(struct store *store)
{
    int64_t format = sql_number(store, "PRAGMA user_version");
    int known = upgrade_format(store);
    struct failure why;

    if (format >= FORMAT_OLDEST && format <= known)
        return;
    failure_describe(&why, "it has format %lld, and this jobeff knows format %d; %s",
                     (long long)format, known, format > known ? "upgrade jobeff" : "move it aside");
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_fail(store, why.text);
}

void schema_begin_writing(struct store *store)
{
    if (store_has_moved(store))
        sql_fail(store, "it was moved or deleted while in use");
    check_damage_mark(store);
    SQL_RUN(store, "BEGIN IMMEDIATE", "");
    check_format(store);
}

static void create_tables(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    tables_append(sql);
    sqlite3_str_appendf(sql, "PRAGMA application_id = %d", APPLICATION_ID);
    sql_run_built(store, sql);
}

void schema_open(struct store *store, enum store_mode mode)
{
    bool is_ours = sql_number(store, "PRAGMA application_id") == APPLICATION_ID;
    bool is_new = !is_ours && sql_number(store, "SELECT count(*) FROM sqlite_master") == 0;

    if (is_ours)
        check_format(store);
    else if (!(is_new && mode == STORE_WRITE))
        sql_fail(store, "not a jobeff store");
    if (mode != STORE_WRITE) {
        upgrade_stand_in(store);
        return;
    }
    // FULL, because a sender forgets what has been acknowledged. A longer log is folded in less
    // often, so a page that every commit changes is written back once for many. Some builds of
    // SQLite would also overwrite each page that they free.
    sql_run_formatted(
        store,
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        " PRAGMA wal_autocheckpoint = 8000; PRAGMA secure_delete = FAST;"
        " PRAGMA journal_size_limit = %lld; PRAGMA cache_size = -32768; BEGIN IMMEDIATE",
        (long long)LOG_KEPT_BYTES);
    if (is_new)
        create_tables(store);
    upgrade_begin(store, is_new);
    starts_add_missing(store);
    sql_script(store, "COMMIT");
}
