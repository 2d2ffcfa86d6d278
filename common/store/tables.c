// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/tables.h"

#include <string.h>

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
    "  report INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "  run INTEGER NOT NULL,\n"
    "  node TEXT NOT NULL,\n"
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
    "CREATE INDEX reports_by_run ON reports (run, node);\n"
    "CREATE INDEX jobs_by_id ON jobs (job_id);\n"
    "CREATE INDEX jobs_by_array ON jobs (array_job_id, array_task_id) WHERE array_job_id IS NOT "
    "NULL;\n"
    "CREATE INDEX jobs_by_het_job ON jobs (het_job_id) WHERE het_job_id IS NOT NULL;\n"
    "CREATE INDEX jobs_by_end ON jobs (" END_OR_NEVER ");\n"
    "CREATE INDEX jobs_by_user ON jobs (uid, " END_OR_NEVER ");\n"
    "CREATE INDEX jobs_open ON jobs (state) WHERE state IN " OPEN_STATES ";\n";

bool column_is_scaled(const struct field *field)
{
    return field->type == FIELD_REAL && strcmp(field->name, "seconds") != 0;
}

static void append_name(sqlite3_str *sql, const char *name)
{
    sqlite3_str_appendf(sql, sqlite3_keyword_check(name, (int)strlen(name)) ? "\"%w\"" : "%s",
                        name);
}

// `view` is NULL for a table that has none.
static void append_column(sqlite3_str *table, sqlite3_str *view, const struct field *field,
                          bool is_of_series)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "TEXT",    [FIELD_INTEGER] = "INTEGER", [FIELD_REAL] = "REAL",
        [FIELD_TIME] = "INTEGER", [FIELD_FLAG] = "INTEGER",
    };
    bool is_scaled = is_of_series && column_is_scaled(field);

    sqlite3_str_appendall(table, "  ");
    append_name(table, field->name);
    sqlite3_str_appendf(table, " %s, -- %s%s%s\n", types[is_scaled ? FIELD_INTEGER : field->type],
                        field->type == FIELD_TIME ? "Unix time: " : "", field->help,
                        is_scaled ? "; in ten-thousandths" : "");
    if (view)
        sqlite3_str_appendf(view, is_scaled ? ",\n  data.%s / 1e4 AS %s" : ",\n  data.%s",
                            field->name, field->name);
}

static void append_plain_table(sqlite3_str *sql, enum subject subject)
{
    bool is_job = subject == SUBJECT_JOB;
    struct field field;

    sqlite3_str_appendf(sql, "CREATE TABLE %s ( -- %s\n  run INTEGER, -- %s\n",
                        subjects[subject].table, subjects[subject].help,
                        is_job ? "one attempt of one job" : "jobs.run");
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        append_column(sql, NULL, &field, false);
    sqlite3_str_appendf(sql, "  PRIMARY KEY %s;\n",
                        is_job ? "(run)\n)" : "(run, name)\n) WITHOUT ROWID");
}

// Returns the start of its view.
static sqlite3_str *begin_data(sqlite3_str *sql, const char *name, const char *help)
{
    sqlite3_str *view = sqlite3_str_new(NULL);

    sqlite3_str_appendf(sql,
                        "CREATE TABLE %s_data ( -- %s\n  report INTEGER, -- reports.report, which "
                        "tells the run and the node\n",
                        name, help);
    sqlite3_str_appendf(view, "CREATE VIEW %s AS SELECT run, node", name);
    return view;
}

static void end_data(sqlite3_str *sql, sqlite3_str *view, const char *name, const char *key)
{
    sqlite3_str_appendf(sql, "  PRIMARY KEY (report, %s)\n) WITHOUT ROWID;\n", key);
    sqlite3_str_appendf(sql, "%z\n  FROM reports JOIN %s_data AS data USING (report);\n",
                        sqlite3_str_finish(view), name);
}

static void append_detail_table(sqlite3_str *sql, enum subject subject)
{
    static const struct field item = {
        "item", "counts the node's rows, which are written when the run has ended",
        .type = FIELD_INTEGER};
    const struct subject_info *info = &subjects[subject];
    sqlite3_str *view = begin_data(sql, info->table, info->help);
    struct field field;
    char key[64] = "item";

    if (info->is_series)
        sqlite3_snprintf(sizeof key, key, "%s, time", info->members[0].name);
    else
        append_column(sql, view, &item, false);
    for (size_t cursor = 0; field_next(subject, NULL, &cursor, &field);)
        append_column(sql, view, &field, info->is_series);
    end_data(sql, view, info->table, key);
}

static void append_samples_table(sqlite3_str *sql)
{
    sqlite3_str *view = begin_data(sql, "samples", "one row for each run, node and bucket");
    struct field field;

    sqlite3_str_appendall(view, ", report");
    for (size_t cursor = 0; sample_field_next(NULL, &cursor, &field);)
        append_column(sql, view, &field, true);
    end_data(sql, view, "samples", "time");
}

void tables_append(sqlite3_str *sql)
{
    append_plain_table(sql, SUBJECT_JOB);
    append_plain_table(sql, SUBJECT_NODE);
    sqlite3_str_appendall(sql, source_tables);
    append_samples_table(sql);
    FOR_EACH_DETAIL (subject)
        append_detail_table(sql, subject);
}
