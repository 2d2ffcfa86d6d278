// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/tables.h"

#include <stdio.h>
#include <string.h>

#include "common/store/long_runs.h"
#include "common/store/outcomes.h"
#include "common/store/starts.h"

#define DERIVATION_HELP "upgrades.derivation when it was stored; null from the first release"

const struct field record_derivation = {"derivation", DERIVATION_HELP, .type = FIELD_INTEGER};

static const char upgrades_table[] =
    "CREATE TABLE upgrades ( -- the migrations that have begun, and the latest rebuild\n"
    "  name TEXT PRIMARY KEY,\n"
    "  derivation INTEGER NOT NULL, -- a checksum of the code that derives rows from messages\n"
    "  first_run INTEGER NOT NULL, -- the newest run when it began; it works down from there\n"
    "  next_run INTEGER NOT NULL, -- runs above this are done; 0 once all are\n"
    "  next_node INTEGER NOT NULL DEFAULT 0, -- how many of that run's nodes are done\n"
    "  skipped INTEGER NOT NULL DEFAULT 0 -- runs that had to be left as they were\n"
    ");\n";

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
    "  derivation INTEGER, -- " DERIVATION_HELP "\n"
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

struct table table_at(int number)
{
    struct table table = {number,
                          "samples",
                          "one row for each run, node and bucket",
                          .key = "report, time",
                          .has_view = number >= SUBJECT_STEP,
                          .is_series = true};

    if (number != TABLE_SAMPLES) {
        const struct subject_info *info = &subjects[number];
        table.name = info->table;
        table.help = info->help;
        table.is_series = info->is_series;
        table.has_item = table.has_view && !table.is_series;
        if (table.is_series)
            snprintf(table.key, sizeof table.key, "report, %s, time", info->members[0].name);
        else
            snprintf(table.key, sizeof table.key, "%s",
                     table.has_item          ? "report, item"
                     : number == SUBJECT_JOB ? "run"
                                             : "run, name");
    }
    snprintf(table.stored_name, sizeof table.stored_name, "%s%s", table.name,
             table.has_view ? "_data" : "");
    return table;
}

bool table_next_field(const struct table *table, size_t *cursor, struct field *field)
{
    return table->number == TABLE_SAMPLES
               ? sample_field_next(NULL, cursor, field)
               : field_next((enum subject)table->number, NULL, cursor, field);
}

static const char *quote_for(const char *name)
{
    return sqlite3_keyword_check(name, (int)strlen(name)) ? "\"" : "";
}

char *table_column_line(const struct field *field, bool is_of_series)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "TEXT",    [FIELD_INTEGER] = "INTEGER", [FIELD_REAL] = "REAL",
        [FIELD_TIME] = "INTEGER", [FIELD_FLAG] = "INTEGER",
    };
    bool is_scaled = is_of_series && column_is_scaled(field);
    const char *quote = quote_for(field->name);

    return sqlite3_mprintf("\n  %s%s%s %s, -- %s%s%s", quote, field->name, quote,
                           types[is_scaled ? FIELD_INTEGER : field->type],
                           field->type == FIELD_TIME ? "Unix time: " : "", field->help,
                           is_scaled ? "; in ten-thousandths" : "");
}

char *table_view_line(const struct field *field, bool is_of_series)
{
    const char *name = field->name, *quote = quote_for(name);

    return is_of_series && column_is_scaled(field)
               ? sqlite3_mprintf(",\n  data.%s%s%s / 1e4 AS %s%s%s", quote, name, quote, quote,
                                 name, quote)
               : sqlite3_mprintf(",\n  data.%s%s%s", quote, name, quote);
}

static void append_lines(sqlite3_str *sql, const struct table *table,
                         char *(*line_of)(const struct field *, bool))
{
    static const struct field item = {
        "item", "counts the node's rows, which are written when the run has ended",
        .type = FIELD_INTEGER};
    struct field field;

    if (table->has_item)
        sqlite3_str_appendf(sql, "%z", line_of(&item, false));
    for (size_t cursor = 0; table_next_field(table, &cursor, &field);)
        sqlite3_str_appendf(sql, "%z", line_of(&field, table->is_series));
}

void table_append(sqlite3_str *sql, const struct table *table)
{
    bool is_job = table->number == SUBJECT_JOB;

    sqlite3_str_appendf(sql, "CREATE TABLE %s ( -- %s\n  %s", table->stored_name, table->help,
                        table->has_view
                            ? "report INTEGER, -- reports.report, which tells the run and the node"
                        : is_job ? "run INTEGER, -- one attempt of one job"
                                 : "run INTEGER, -- jobs.run");
    append_lines(sql, table, table_column_line);
    sqlite3_str_appendf(sql, "\n  PRIMARY KEY (%s)\n)%s;\n", table->key,
                        is_job ? "" : " WITHOUT ROWID");
}

void table_append_view(sqlite3_str *sql, const struct table *table)
{
    if (!table->has_view)
        return;
    sqlite3_str_appendf(sql, "CREATE VIEW %s AS SELECT run, node%s", table->name,
                        table->number == TABLE_SAMPLES ? ", report" : "");
    append_lines(sql, table, table_view_line);
    sqlite3_str_appendf(sql, VIEW_SOURCE "%s AS data USING (report);\n", table->stored_name);
}

void tables_append_upgrades(sqlite3_str *sql)
{
    sqlite3_str_appendall(sql, upgrades_table);
}

void tables_create_own(struct store *store, const char *name, void (*append)(sqlite3_str *sql))
{
    sqlite3_str *sql = sqlite3_str_new(store->db);
    char *taken = sql_definition(store, name);

    if (taken)
        sqlite3_str_appendf(sql, "ALTER TABLE %s RENAME TO site_%s;", name, name);
    append(sql);
    sql_run_built(store, sql);
    sqlite3_free(taken);
}

void tables_append(sqlite3_str *sql)
{
    for (int number = 0; number < TABLE_COUNT; number++) {
        const struct table table = table_at(number);
        table_append(sql, &table);
        table_append_view(sql, &table);
    }
    sqlite3_str_appendall(sql, source_tables);
    outcomes_append_table(sql);
    long_runs_append_table(sql);
    starts_append_table(sql);
    tables_append_upgrades(sql);
}
