// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/schema.h"

#include "common/store/open.h"
#include "common/store/tables.h"
#include "common/util/parse.h"

#define FORMAT_VERSION 2
#define APPLICATION_ID 0x6a656666 // "jeff"

static void create_tables(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, "BEGIN IMMEDIATE;\n");
    tables_append(sql);
    sqlite3_str_appendf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;",
                        APPLICATION_ID, FORMAT_VERSION);

    char *script = sqlite3_str_finish(sql);
    sql_script(store, script);
    sqlite3_free(script);
}

static void check_version(struct store *store)
{
    int64_t version = sql_number(store, "PRAGMA user_version");
    struct failure why;

    if (version == FORMAT_VERSION)
        return;
    failure_describe(&why, "it has format %lld, and this jobeff knows format %d; %s",
                     (long long)version, FORMAT_VERSION,
                     version > FORMAT_VERSION ? "upgrade jobeff" : "move it aside");
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_fail(store, why.text);
}

void schema_begin_writing(struct store *store)
{
    if (store_has_moved(store))
        sql_fail(store, "it was moved or deleted while in use");
    check_damage_mark(store);
    SQL_RUN(store, "BEGIN IMMEDIATE", "");
    check_version(store);
}

void schema_check(struct store *store, enum store_mode mode)
{
    bool is_ours = sql_number(store, "PRAGMA application_id") == APPLICATION_ID;
    bool is_new = !is_ours && sql_number(store, "SELECT count(*) FROM sqlite_master") == 0;

    if (is_ours)
        check_version(store);
    else if (!(is_new && mode == STORE_WRITE))
        sql_fail(store, "not a jobeff store");
    if (mode == STORE_WRITE) {
        // FULL, because a sender forgets what has been acknowledged.
        sql_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                          "PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -32768");
        if (is_new)
            create_tables(store);
    }
}

// Columns are named, so that a site may add its own.
static char *build_put(struct store *store, enum subject subject)
{
    bool is_detail = subject >= SUBJECT_STEP, has_item = is_detail && !subjects[subject].is_series;
    sqlite3_str *sql = sqlite3_str_new(store->db);
    struct field field;

    sqlite3_str_appendf(sql, "INSERT OR REPLACE INTO %s%s%s", subjects[subject].table,
                        is_detail ? "_data (report" : " (run", has_item ? ", item" : "");
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        sqlite3_str_appendf(sql, ", \"%w\"", field.name);
    sqlite3_str_appendf(sql, ") VALUES (nullif(?, 0)%s", has_item ? ", ?" : "");
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        sqlite3_str_appendall(sql, ", ?");
    return sql_finish_text(store, sql, ")");
}

// Takes the arguments of the put, and does nothing if an indexed column would change. While a job
// runs, this saves writing a page of each index.
static char *build_refresh(struct store *store)
{
    static const char indexed[] = "job_id array_job_id array_task_id het_job_id uid end_time state";
    sqlite3_str *sql = sqlite3_str_new(store->db), *same = sqlite3_str_new(store->db);
    struct field field;
    const char *before = "UPDATE jobs SET";

    for (size_t cursor = 0, argument = 2; field_next(SUBJECT_JOB, NULL, &cursor, &field);
         argument++) {
        if (is_one_of(field.name, indexed)) {
            sqlite3_str_appendf(same, " AND %s IS ?%d", field.name, (int)argument);
        } else {
            sqlite3_str_appendf(sql, "%s \"%w\" = ?%d", before, field.name, (int)argument);
            before = ",";
        }
    }
    sqlite3_str_appendf(sql, " WHERE run = ?1%z", sql_finish_text(store, same, ""));
    return sql_finish_text(store, sql, "");
}

static char *build_delete(struct store *store, enum subject subject, const char *condition)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    sqlite3_str_appendf(sql,
                        "DELETE FROM %s_data WHERE report IN (SELECT report FROM reports WHERE %s",
                        subjects[subject].table, condition);
    return sql_finish_text(store, sql, ")");
}

static void append_sample_fields(sqlite3_str *sql, const char *format)
{
    struct field field;

    for (size_t cursor = 0; sample_field_next(NULL, &cursor, &field);)
        sqlite3_str_appendf(sql, format, field.name);
}

void schema_build_statements(struct store *store, enum store_mode mode)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, "SELECT node");
    append_sample_fields(sql, ", %s");
    store->get_samples =
        sql_finish_text(store, sql, " FROM samples WHERE run = ?1 ORDER BY node, time");
    if (mode == STORE_READ)
        return;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        store->put[subject] = build_put(store, subject);
    store->refresh_job = build_refresh(store);
    FOR_EACH_DETAIL (subject) {
        store->delete_of_run[subject] = build_delete(store, subject, "run = ?1");
        store->delete_of_node[subject] = build_delete(store, subject, "run = ?1 AND node = ?2");
    }

    sql = sqlite3_str_new(store->db);
    sqlite3_str_appendall(sql, "INSERT OR REPLACE INTO samples_data (report");
    append_sample_fields(sql, ", %s");
    sqlite3_str_appendall(sql, ") VALUES (?");
    append_sample_fields(sql, ", ?");
    store->put_sample = sql_finish_text(store, sql, ")");
}
