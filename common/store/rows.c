// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/store/fresh.h"
#include "common/store/long_runs.h"
#include "common/store/outcomes.h"
#include "common/store/starts.h"
#include "common/store/tables.h"

// The statement has the columns of its key bound, and `bound` says how many those are.
static void put_fields(struct store *store, sqlite3_stmt *statement, int bound,
                       enum subject subject, const void *figures)
{
    struct field field;

    for (size_t cursor = 0; statement && field_next(subject, figures, &cursor, &field);) {
        bound++;
        if (field.text)
            sqlite3_bind_text(statement, bound, field.text, -1, SQLITE_STATIC);
        else if (isfinite(field.number))
            sqlite3_bind_double(statement, bound,
                                subjects[subject].is_series && column_is_scaled(&field)
                                    ? round(field.number * SCALED_UNITS)
                                    : field.number);
    }
    sql_step(store, statement);
}

void rows_put_job(struct store *store, const char *put, int64_t run, const struct summary *summary)
{
    put_fields(store, sql_bind(store, put, "i", run), 1, SUBJECT_JOB, summary);
}

// Until Slurm's record comes, an srun step's environment can name any number of nodes.
static bool has_row(const struct summary *summary, const struct node_summary *node)
{
    return summary->has_record || summary->is_batch || node->report_count > 0;
}

void rows_put_nodes(struct store *store, const char *put, int64_t run,
                    const struct summary *summary)
{
    FOR_EACH_NODE (node, summary)
        if (has_row(summary, node))
            put_fields(store, sql_bind(store, put, "i", run), 1, SUBJECT_NODE, node);
}

static int compare_with_node(const void *name, const void *node)
{
    return strcmp(name, ((const struct node_summary *)node)->name);
}

static void put_nodes(struct store *store, int64_t run, const struct summary *summary)
{
    for (sqlite3_stmt *row = sql_bind(store, "SELECT name FROM nodes WHERE run = ?1", "i", run);
         sql_step(store, row);) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        const struct node_summary *node = name ? bsearch(name, summary->nodes, summary->node_count,
                                                         sizeof *node, compare_with_node)
                                               : NULL;
        if (!node || !has_row(summary, node))
            SQL_RUN(store, "DELETE FROM nodes WHERE run = ?1 AND name = ?2", "it", run, name);
    }
    rows_put_nodes(store, store->put[SUBJECT_NODE], run, summary);
}

int64_t rows_put_run(struct store *store, int64_t run, const struct summary *summary)
{
    if (run != 0) {
        starts_leave(store, run, summary);
        rows_put_job(store, store->refresh_job, run, summary);
    }
    if (run == 0 || sqlite3_changes(store->db) == 0)
        rows_put_job(store, store->put[SUBJECT_JOB], run, summary);
    if (run == 0)
        run = sqlite3_last_insert_rowid(store->db);
    put_nodes(store, run, summary);
    outcomes_put(store, run, summary);
    long_runs_put(store, run, summary);
    starts_put(store, run, summary);
    return run;
}

struct details_writer {
    struct store *store;
    int64_t report;
    int64_t items[SUBJECT_COUNT];
};

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of subjects
static void put_lists_of(struct details_writer *writer, enum subject parent, const void *figures)
{
    struct store *store = writer->store;
    const void *item;

    FOR_EACH_DETAIL (subject) {
        for (size_t i = 0;
             subjects[subject].parent == parent && (item = detail_at(subject, figures, i)); i++) {
            const char *key = subjects[subject].is_series ? "i" : "ii";
            sqlite3_stmt *put =
                sql_bind(store, store->put[subject], key, writer->report, writer->items[subject]++);
            put_fields(store, put, (int)strlen(key), subject, item);
            put_lists_of(writer, subject, item);
        }
    }
}

// Report 0 spares none.
static void delete_except(struct store *store, enum subject subject, int64_t run, const char *node,
                          int64_t report)
{
    SQL_RUN(store, store->delete_of_node[subject], "iti", run, node, report);
}

void rows_put_details(struct store *store, int64_t run, int64_t report,
                      const struct node_summary *node)
{
    struct details_writer writer = {store, report, {0}};
    bool needs_rewriting = false;

    put_lists_of(&writer, SUBJECT_NODE, node);
    FOR_EACH_DETAIL (subject) {
        // A series with rows left over has other buckets than before, and is written afresh.
        sqlite3_stmt *trim =
            sql_bind(store, store->trim[subject], "ii", report, writer.items[subject]);
        bool has_leftovers = sql_step(store, trim);
        sqlite3_reset(trim);
        delete_except(store, subject, run, node->reports[0]->node, has_leftovers ? 0 : report);
        needs_rewriting |= has_leftovers;
    }
    if (needs_rewriting)
        put_lists_of(&(struct details_writer){store, report, {0}}, SUBJECT_NODE, node);
}

void rows_delete_details(struct store *store, int64_t run, const char *node)
{
    FOR_EACH_DETAIL (subject)
        delete_except(store, subject, run, node, 0);
}

void rows_delete_series(struct store *store, int64_t run)
{
    SQL_RUN(store,
            "DELETE FROM samples_data WHERE report IN (SELECT report FROM reports WHERE run = ?1)",
            "i", run);
    FOR_EACH_DETAIL (subject)
        if (subjects[subject].is_series)
            SQL_RUN(store, store->delete_of_run[subject], "i", run);
}

void rows_delete_run(struct store *store, int64_t run)
{
    rows_delete_series(store, run);
    FOR_EACH_DETAIL (subject)
        SQL_RUN(store, store->delete_of_run[subject], "i", run);
    outcomes_put(store, run, NULL);
    starts_leave(store, run, NULL);
    fresh_drop(store, run);
    SQL_RUN(store, "DELETE FROM long_runs WHERE run = ?1", "i", run);
    SQL_RUN(store, "DELETE FROM nodes WHERE run = ?1", "i", run);
    SQL_RUN(store, "DELETE FROM jobs WHERE run = ?1", "i", run);
}
