// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/current.h"

#include <stdio.h>

#include "common/store/filter.h"
#include "common/store/messages.h"
#include "common/store/rows.h"
#include "common/store/statements.h"
#include "common/store/upgrade.h"

#define CURRENT "temp.current_jobs"
#define CURRENT_NODES "temp.current_nodes"

static bool selects_stale_run(struct store *store, const Filter *filter, struct viewer viewer,
                              int64_t last_stale)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    sqlite3_str_appendf(sql, "SELECT 1 FROM jobs WHERE +run <= %lld AND ", (long long)last_stale);
    filter_append(sql, filter, viewer);
    char *text = sql_finish_text(store, sql, "");
    sqlite3_stmt *row = sql_prepare_once(store, text);
    bool is_there = sql_step(store, row);

    sqlite3_finalize(row);
    sqlite3_free(text);
    return is_there;
}

// Makes the table anew, and begins the statement that fills it from the store's own.
static sqlite3_str *begin_copy(struct store *store, enum subject subject, const char *name,
                               char **put)
{
    struct table table = table_at(subject);
    sqlite3_str *sql = sqlite3_str_new(store->db);

    snprintf(table.stored_name, sizeof table.stored_name, "%s", name);
    if (!*put)
        *put = statements_put(store, &table);
    sqlite3_str_appendf(sql, "DROP TABLE IF EXISTS %s;", name);
    table_append(sql, &table);
    sqlite3_str_appendf(sql, "INSERT INTO %s SELECT run", name);
    statements_append_fields(sql, &table, ", \"%w\"");
    sqlite3_str_appendf(sql, " FROM %s WHERE ", table.name);
    return sql;
}

static void copy_nodes(struct store *store)
{
    sqlite3_str *sql = begin_copy(store, SUBJECT_NODE, CURRENT_NODES, &store->put_current_node);

    sqlite3_str_appendall(sql, "run IN (SELECT run FROM " CURRENT ")");
    sql_run_built(store, sql);
}

// Returns false if there are too many.
static bool copy_selected(struct store *store, const Filter *filter, struct viewer viewer)
{
    sqlite3_str *sql = begin_copy(store, SUBJECT_JOB, CURRENT, &store->put_current_job);

    filter_append(sql, filter, viewer);
    sqlite3_str_appendf(sql, " LIMIT %d", CURRENT_NODES_MAX + 1);
    sql_run_built(store, sql);
    return sql_number(store, "SELECT total(ifnull(nodes_held, 1)) FROM " CURRENT) <=
           CURRENT_NODES_MAX;
}

static void derive_row(struct store *store, sqlite3_stmt *row, int64_t now_ms)
{
    struct messages messages = {.leaves_undecodable = true};
    int64_t id = sqlite3_column_int64(row, 0);

    messages_load(store, &messages, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), id);
    if (!store->fault && messages.rows.size > 0) {
        const Run run = messages_as_run(&messages);
        const struct summary *summary = summarize(&messages.arena, &run, now_ms);
        if (summary) {
            rows_put_job(store, store->put_current_job, id, summary);
            rows_put_nodes(store, store->put_current_node, id, summary);
        } else {
            sql_fail(store, "out of memory");
        }
    }
    messages_free(&messages);
}

bool current_rows(struct question *question, int64_t now_ms)
{
    static const char stale[] =
        "SELECT run, job_id, uid FROM " CURRENT " WHERE run <= ?1 OR end_time IS NULL";
    struct store *store = question->store;
    const Filter *filter = question->query->filter;
    int64_t last_stale = upgrade_last_stale_run(store);

    if (last_stale == 0 || !selects_stale_run(store, filter, question->viewer, last_stale))
        return true;
    if (!copy_selected(store, filter, question->viewer))
        return false;
    copy_nodes(store);
    for (sqlite3_stmt *row = sql_bind(store, stale, "i", last_stale); sql_step(store, row);)
        derive_row(store, row, now_ms);
    question->jobs = CURRENT;
    question->nodes = CURRENT_NODES;
    return true;
}
