// SPDX-License-Identifier: GPL-2.0-or-later
// The tables. SQLite keeps the comments, so `.schema` documents a store to whoever opens it.
#include <string.h>

#include "common/store/sql.h"

#define FORMAT_VERSION 1
#define APPLICATION_ID 0x6a656666 // "jeff"

static const char source_tables[] =
    "CREATE TABLE records ( -- what slurmctld said; jobs and nodes are worked out from this\n"
    "  run INTEGER NOT NULL,\n"
    "  job_id INTEGER NOT NULL,\n"
    "  uid INTEGER NOT NULL,\n"
    "  submit_time INTEGER NOT NULL,\n"
    "  restart_count INTEGER NOT NULL,\n"
    "  resize TEXT NOT NULL, -- empty in a run's last record\n"
    "  precedence INTEGER NOT NULL, -- of two records of one ending, the lower counts\n"
    "  message BLOB NOT NULL, -- a Record of messages.proto\n"
    "  UNIQUE (job_id, uid, submit_time, restart_count, resize)\n"
    ");\n"
    "CREATE TABLE reports ( -- what the nodes said; jobs and nodes are worked out from this too\n"
    "  report INTEGER PRIMARY KEY,\n"
    "  run INTEGER NOT NULL,\n"
    "  job_id INTEGER NOT NULL,\n"
    "  uid INTEGER NOT NULL,\n"
    "  ledger INTEGER NOT NULL, -- the id that the node gave it\n"
    "  revision INTEGER NOT NULL,\n"
    "  start_ms INTEGER NOT NULL, -- on the collector's clock\n"
    "  detailed INTEGER NOT NULL DEFAULT 0, -- steps, processes and the like are up to date\n"
    "  message BLOB NOT NULL, -- a Report of messages.proto, without what samples holds\n"
    "  UNIQUE (job_id, uid, ledger)\n"
    ");\n"
    "CREATE TABLE rejected ( -- messages that could not be stored; it should be empty\n"
    "  time INTEGER NOT NULL, -- Unix time\n"
    "  why TEXT NOT NULL,\n"
    "  kind TEXT NOT NULL, -- Record or Report\n"
    "  message BLOB NOT NULL\n"
    ");\n"
    "CREATE INDEX records_by_run ON records (run);\n"
    "CREATE INDEX reports_by_run ON reports (run);\n"
    "CREATE INDEX jobs_by_id ON jobs (job_id);\n"
    "CREATE INDEX jobs_by_array ON jobs (array_job_id, array_task_id) WHERE array_job_id IS NOT "
    "NULL;\n"
    "CREATE INDEX jobs_by_het_job ON jobs (het_job_id) WHERE het_job_id IS NOT NULL;\n"
    "CREATE INDEX jobs_by_end ON jobs (" END_OR_NEVER ");\n"
    "CREATE INDEX jobs_by_user ON jobs (uid, " END_OR_NEVER ");\n"
    "CREATE INDEX jobs_open ON jobs (last_reading_time) WHERE state IN " OPEN_STATES ";\n";

// How a table's rows are told apart: the columns ahead of the subject's fields.
static const struct keying {
    const char *definitions, *names, *values, *primary_key;
} job_keying = {"  run INTEGER, -- one attempt of one job\n", "run", "nullif(?, 0)", "(run)\n)"},
  node_keying = {"  run INTEGER, -- jobs.run\n", "run", "?", "(run, name)\n) WITHOUT ROWID"},
  detail_keying = {"  run INTEGER, -- jobs.run; the rows are written when the run has ended\n"
                   "  node TEXT, -- nodes.name\n"
                   "  item INTEGER, -- counts the node's rows\n",
                   "run, node, item", "?, ?, ?", "(run, node, item)\n) WITHOUT ROWID"};

static const struct keying *keying_of(enum subject subject)
{
    return subject == SUBJECT_JOB    ? &job_keying
           : subject == SUBJECT_NODE ? &node_keying
                                     : &detail_keying;
}

static void append_table(sqlite3_str *sql, enum subject subject)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "TEXT",    [FIELD_INTEGER] = "INTEGER", [FIELD_REAL] = "REAL",
        [FIELD_TIME] = "INTEGER", [FIELD_FLAG] = "INTEGER",
    };
    struct field field;

    sqlite3_str_appendf(sql, "CREATE TABLE %s ( -- %s\n%s", subjects[subject].table,
                        subjects[subject].help, keying_of(subject)->definitions);
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);) {
        sqlite3_str_appendf(
            sql, sqlite3_keyword_check(field.name, (int)strlen(field.name)) ? "  \"%w\"" : "  %s",
            field.name);
        sqlite3_str_appendf(sql, " %s, -- %s%s\n", types[field.type],
                            field.type == FIELD_TIME ? "Unix time: " : "", field.help);
    }
    sqlite3_str_appendf(sql, "  PRIMARY KEY %s;\n", keying_of(subject)->primary_key);
}

static void append_samples_table(sqlite3_str *sql)
{
    sqlite3_str_appendall(sql, "CREATE TABLE samples ( -- one row for each run, node and bucket\n"
                               "  run INTEGER NOT NULL, -- jobs.run\n"
                               "  node TEXT NOT NULL, -- nodes.name\n"
                               "  report INTEGER NOT NULL, -- reports.report\n"
                               "  time INTEGER NOT NULL, -- Unix time: the bucket's start\n"
                               "  seconds REAL NOT NULL, -- how long a time the row covers\n");
    FOR_EACH_METRIC (metric) {
        const struct metric_info *info = &metrics[metric];
        if (info->series.name)
            sqlite3_str_appendf(sql, "  %s %s, -- %s\n", info->series.name,
                                metric_series_is_whole(metric) ? "INTEGER" : "REAL",
                                info->series.help);
    }
    sqlite3_str_appendall(sql, "  PRIMARY KEY (run, node, report, time)\n) WITHOUT ROWID;\n");
}

static void create_tables(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, "BEGIN IMMEDIATE;\n");
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        append_table(sql, subject);
    append_samples_table(sql);
    sqlite3_str_appendf(sql, "%sPRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;",
                        source_tables, APPLICATION_ID, FORMAT_VERSION);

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
    failure_describe(&why, "it has format %lld, and this jobeff knows format %d; upgrade jobeff",
                     (long long)version, FORMAT_VERSION);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_fail(store, why.text);
}

// Any of this may have changed since the last write.
void schema_begin_writing(struct store *store)
{
    if (store_has_moved(store))
        sql_fail(store, "it was moved or deleted while in use");
    store_check_mark(store);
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
                          "PRAGMA journal_size_limit = 67108864");
        if (is_new)
            create_tables(store);
    }
}

// Columns are named, so that a site may add its own.
static char *build_put(struct store *store, enum subject subject)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    struct field field;

    sqlite3_str_appendf(sql, "INSERT OR REPLACE INTO %s (%s", subjects[subject].table,
                        keying_of(subject)->names);
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        sqlite3_str_appendf(sql, ", \"%w\"", field.name);
    sqlite3_str_appendf(sql, ") VALUES (%s", keying_of(subject)->values);
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        sqlite3_str_appendall(sql, ", ?");
    return sql_finish_text(store, sql, ")");
}

static char *build_delete(struct store *store, enum subject subject, const char *condition)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    sqlite3_str_appendf(sql, "DELETE FROM %s WHERE ", subjects[subject].table);
    return sql_finish_text(store, sql, condition);
}

static sqlite3_str *start_with_series_columns(struct store *store, const char *start)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, start);
    FOR_EACH_METRIC (metric)
        if (metrics[metric].series.name)
            sqlite3_str_appendf(sql, ", %s", metrics[metric].series.name);
    return sql;
}

void schema_build_statements(struct store *store, enum store_mode mode)
{
    store->get_samples =
        sql_finish_text(store, start_with_series_columns(store, "SELECT node, time, seconds"),
                        " FROM samples WHERE run = ?1 ORDER BY node, time");
    if (mode == STORE_READ)
        return;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        store->put[subject] = build_put(store, subject);
        store->delete_of_run[subject] = build_delete(store, subject, "run = ?1");
    }
    FOR_EACH_DETAIL (subject)
        store->delete_of_node[subject] = build_delete(store, subject, "run = ?1 AND node = ?2");

    sqlite3_str *sql = start_with_series_columns(
        store, "INSERT OR REPLACE INTO samples (run, node, report, time, seconds");
    sqlite3_str_appendall(sql, ") VALUES (?, ?, ?, ?, ?");
    FOR_EACH_METRIC (metric)
        if (metrics[metric].series.name)
            sqlite3_str_appendall(sql, ", ?");
    store->put_sample = sql_finish_text(store, sql, ")");
}
