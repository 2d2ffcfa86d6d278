// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/outcomes.h"

#include <math.h>
#include <string.h>

#include "common/analysis/summary/job_name.h"
#include "common/store/tables.h"

#define NO_OUTCOME (-1)
#define HASH_START UINT64_C(0xcbf29ce484222325)

struct outcome_row {
    int64_t uid, family, request, end_time, outcome;
};

static void append_table_in(sqlite3_str *sql, const char *schema)
{
    sqlite3_str_appendf(
        sql,
        "CREATE TABLE %s.outcomes ( -- one row for each run that succeeded or failed, for advice\n"
        "  run INTEGER PRIMARY KEY, -- jobs.run\n"
        "  uid INTEGER NOT NULL,\n"
        "  family INTEGER NOT NULL, -- a hash of its name, or of its workflow's rule\n"
        "  request INTEGER NOT NULL, -- a hash of what a failure held and how it ended; else 0\n"
        "  end_time INTEGER NOT NULL,\n"
        "  outcome INTEGER NOT NULL, -- an Outcome of messages.proto\n"
        "  is_recent INTEGER NOT NULL DEFAULT 0 -- one of the last two failures of that request\n"
        ");\n"
        "CREATE INDEX %s.outcomes_by_request ON outcomes (uid, family, request, end_time);\n"
        "CREATE INDEX %s.outcomes_recent ON outcomes (uid, family, end_time) WHERE is_recent;\n"
        "CREATE INDEX %s.outcomes_recent_by_request ON outcomes (request) WHERE is_recent;\n",
        schema, schema, schema, schema);
}

void outcomes_append_table(sqlite3_str *sql)
{
    append_table_in(sql, "main");
}

void outcomes_create(struct store *store)
{
    tables_create_own(store, "outcomes", outcomes_append_table);
}

void outcomes_stand_in(struct store *store)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    append_table_in(sql, "temp");
    sql_run_built(store, sql);
    store->lacks_outcomes = true;
}

// FNV-1a, with one more round to mark the end of the bytes.
static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i <= size; i++)
        hash = (hash ^ (i < size ? (uint8_t)bytes[i] : 0)) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}

int64_t outcomes_family(const char *name, const char *comment, const char *work_dir)
{
    const struct job_family family = job_family_of(name, comment);
    uint64_t hash = hash_bytes(hash_text(HASH_START, family.kind), family.name, family.length);

    return (int64_t)(job_family_is_vague(family) ? hash_text(hash, work_dir) : hash);
}

// The account is part of it, since a viewer may see the runs of only some accounts.
static int64_t request_of(const struct summary *summary, int64_t family, int outcome)
{
    char figures[256];

    sqlite3_snprintf(sizeof figures, figures, "%lld %d %.0f %.0f %.0f %.0f %.0f %.0f",
                     (long long)family, outcome, summary->uid, summary->nodes_held, summary->cpus,
                     fmax(summary->gpu_count, 0), fmax(summary->memory_allocated_bytes, 0),
                     fmax(summary->time_limit_seconds, 0));
    return (int64_t)(hash_text(hash_text(HASH_START, figures), summary->account) | 1);
}

static int outcome_of(const struct summary *summary)
{
    if (summary_is_live(summary) || isnan(summary->start_time + summary->cpus) ||
        summary->het_job_offset > 0 || summary_state_is(summary, "CANCELLED") ||
        summary_state_is(summary, "NODE_FAIL"))
        return NO_OUTCOME;
    if (summary_oom_node(summary) || summary_state_is(summary, "OUT_OF_MEMORY"))
        return OUTCOME__OUT_OF_MEMORY;
    if (summary_ran_out_of_time(summary))
        return summary->is_batch ? OUTCOME__OUT_OF_TIME : NO_OUTCOME;
    if (summary_has_error(summary))
        return OUTCOME__FAILED;
    return summary_succeeded(summary) ? OUTCOME__SUCCEEDED : NO_OUTCOME;
}

static struct outcome_row row_of(const struct summary *summary)
{
    int outcome = summary ? outcome_of(summary) : NO_OUTCOME;

    if (outcome == NO_OUTCOME)
        return (struct outcome_row){.outcome = NO_OUTCOME};
    int64_t family = outcomes_family(summary->name, summary->comment, summary->work_dir);
    return (struct outcome_row){
        (int64_t)summary->uid, family,
        outcome == OUTCOME__SUCCEEDED ? 0 : request_of(summary, family, outcome),
        (int64_t)summary->end_time, outcome};
}

static struct outcome_row stored_row(struct store *store, int64_t run)
{
    sqlite3_stmt *row = sql_bind(
        store, "SELECT uid, family, request, end_time, outcome FROM outcomes WHERE run = ?1", "i",
        run);
    struct outcome_row stored = {.outcome = NO_OUTCOME};

    if (sql_step(store, row))
        stored = (struct outcome_row){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                      sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                                      sqlite3_column_int64(row, 4)};
    sqlite3_reset(row);
    return stored;
}

// Two are marked, so that the last failure has a namesake too. However often one request fails,
// a reader then meets it only twice.
static void mark_recent(struct store *store, const struct outcome_row *row)
{
    if (row->request == 0)
        return;
    SQL_RUN(store, "UPDATE outcomes SET is_recent = 0 WHERE request = ?1 AND is_recent", "i",
            row->request);
    SQL_RUN(store,
            "UPDATE outcomes SET is_recent = 1 WHERE run IN (SELECT run FROM outcomes WHERE uid ="
            " ?1 AND family = ?2 AND request = ?3 ORDER BY end_time DESC, run DESC LIMIT 2)",
            "iii", row->uid, row->family, row->request);
}

void outcomes_put(struct store *store, int64_t run, const struct summary *summary)
{
    const struct outcome_row stored = stored_row(store, run), row = row_of(summary);

    if (memcmp(&stored, &row, sizeof row) == 0)
        return;
    if (row.outcome == NO_OUTCOME)
        SQL_RUN(store, "DELETE FROM outcomes WHERE run = ?1", "i", run);
    else
        SQL_RUN(store,
                "INSERT INTO outcomes (run, uid, family, request, end_time, outcome) VALUES (?1,"
                " ?2, ?3, ?4, ?5, ?6) ON CONFLICT (run) DO UPDATE SET uid = ?2, family = ?3,"
                " request = ?4, end_time = ?5, outcome = ?6, is_recent = 0",
                "iiiiii", run, row.uid, row.family, row.request, row.end_time, row.outcome);
    mark_recent(store, &stored);
    mark_recent(store, &row);
}
