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
    "  message BLOB NOT NULL, -- a Report of messages.proto, without its series\n"
    "  UNIQUE (job_id, uid, ledger)\n"
    ");\n"
    "CREATE INDEX records_by_run ON records (run);\n"
    "CREATE INDEX reports_by_run ON reports (run);\n"
    "CREATE INDEX jobs_by_id ON jobs (job_id);\n"
    "CREATE INDEX jobs_by_array ON jobs (array_job_id) WHERE array_job_id IS NOT NULL;\n"
    "CREATE INDEX jobs_by_het_job ON jobs (het_job_id) WHERE het_job_id IS NOT NULL;\n"
    "CREATE INDEX jobs_by_end ON jobs (end_time);\n"
    "CREATE INDEX jobs_open ON jobs (last_reading_time) WHERE state IN ('RUNNING', "
    "'COMPLETING');\n";

static void append_fields(sqlite3_str *sql, enum subject subject)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "TEXT",    [FIELD_INTEGER] = "INTEGER", [FIELD_REAL] = "REAL",
        [FIELD_TIME] = "INTEGER", [FIELD_FLAG] = "INTEGER",
    };
    for (size_t i = 0; i < field_count(subject); i++) {
        struct field field = field_at(subject, i, NULL);
        sqlite3_str_appendf(
            sql, sqlite3_keyword_check(field.name, (int)strlen(field.name)) ? "  \"%w\"" : "  %s",
            field.name);
        sqlite3_str_appendf(sql, " %s, -- %s%s\n", types[field.type],
                            field.type == FIELD_TIME ? "Unix time: " : "", field.help);
    }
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
        if (info->series_name)
            sqlite3_str_appendf(sql, "  %s %s, -- %s\n", info->series_name,
                                metric_series_is_whole(metric) ? "INTEGER" : "REAL",
                                info->series_help);
    }
    sqlite3_str_appendall(sql, "  PRIMARY KEY (run, node, report, time)\n) WITHOUT ROWID;\n");
}

static void create_tables(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, "BEGIN IMMEDIATE;\n"
                               "CREATE TABLE jobs ( -- one row for each run; NULL is not measured\n"
                               "  run INTEGER, -- one attempt of one job\n");
    append_fields(sql, SUBJECT_JOB);
    sqlite3_str_appendall(sql, "  PRIMARY KEY (run)\n);\n"
                               "CREATE TABLE nodes ( -- one row for each run and node\n"
                               "  run INTEGER, -- jobs.run\n");
    append_fields(sql, SUBJECT_NODE);
    sqlite3_str_appendall(sql, "  PRIMARY KEY (run, name)\n) WITHOUT ROWID;\n");
    append_samples_table(sql);
    sqlite3_str_appendf(sql, "%sPRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;",
                        source_tables, APPLICATION_ID, FORMAT_VERSION);

    char *script = sqlite3_str_finish(sql);
    sql_script(store, script);
    sqlite3_free(script);
}

static int64_t ask_number(struct store *store, const char *sql)
{
    sqlite3_stmt *row = sql_bind(store, sql, "");
    int64_t number = sql_step(store, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

void schema_check(struct store *store, enum store_mode mode)
{
    int64_t version = ask_number(store, "PRAGMA user_version");
    bool is_ours = ask_number(store, "PRAGMA application_id") == APPLICATION_ID;
    bool is_new = !is_ours && ask_number(store, "SELECT count(*) FROM sqlite_master") == 0;

    if (is_ours && version != FORMAT_VERSION) {
        struct failure why;
        failure_describe(&why,
                         "it has format %lld, and this jobeff knows format %d; upgrade jobeff",
                         (long long)version, FORMAT_VERSION);
        sql_fail(store, why.text);
    } else if (!is_ours && !(is_new && mode == STORE_WRITE)) {
        sql_fail(store, "not a jobeff store");
    } else if (mode == STORE_WRITE) {
        // FULL, because a sender forgets what has been acknowledged.
        sql_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                          "PRAGMA journal_size_limit = 67108864");
        if (is_new)
            create_tables(store);
    }
}

static char *finish_statement(struct store *store, sqlite3_str *sql, const char *end)
{
    sqlite3_str_appendall(sql, end);
    char *text = sqlite3_str_finish(sql);
    if (!text)
        sql_fail(store, "out of memory");
    return text;
}

// Columns are named, so that a site may add its own.
static char *build_put(struct store *store, const char *table, enum subject subject)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendf(sql, "INSERT OR REPLACE INTO %s (run", table);
    for (size_t i = 0; i < field_count(subject); i++)
        sqlite3_str_appendf(sql, ", \"%w\"", field_at(subject, i, NULL).name);
    sqlite3_str_appendall(sql, ") VALUES (nullif(?, 0)");
    for (size_t i = 0; i < field_count(subject); i++)
        sqlite3_str_appendall(sql, ", ?");
    return finish_statement(store, sql, ")");
}

static sqlite3_str *start_with_series_columns(struct store *store, const char *start)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendall(sql, start);
    FOR_EACH_METRIC (metric)
        if (metrics[metric].series_name)
            sqlite3_str_appendf(sql, ", %s", metrics[metric].series_name);
    return sql;
}

void schema_build_statements(struct store *store)
{
    store->put_job = build_put(store, "jobs", SUBJECT_JOB);
    store->put_node = build_put(store, "nodes", SUBJECT_NODE);
    store->get_samples =
        finish_statement(store, start_with_series_columns(store, "SELECT node, time, seconds"),
                         " FROM samples WHERE run = ?1 ORDER BY node, time");

    sqlite3_str *sql = start_with_series_columns(
        store, "INSERT OR REPLACE INTO samples (run, node, report, time, seconds");
    sqlite3_str_appendall(sql, ") VALUES (?, ?, ?, ?, ?");
    FOR_EACH_METRIC (metric)
        if (metrics[metric].series_name)
            sqlite3_str_appendall(sql, ", ?");
    store->put_sample = finish_statement(store, sql, ")");
}
