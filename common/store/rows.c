// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/rows.h"

#include <math.h>
#include <string.h>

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

int64_t rows_put_run(struct store *store, int64_t run, const struct summary *summary)
{
    put_fields(store, sql_bind(store, store->refresh_job, "i", run), 1, SUBJECT_JOB, summary);
    if (sqlite3_changes(store->db) == 0) {
        put_fields(store, sql_bind(store, store->put[SUBJECT_JOB], "i", run), 1, SUBJECT_JOB,
                   summary);
        run = sqlite3_last_insert_rowid(store->db);
    }
    SQL_RUN(store, "DELETE FROM nodes WHERE run = ?1", "i", run);
    // Until Slurm's record comes, an srun step's environment can name any number of nodes.
    FOR_EACH_NODE (node, summary)
        if (summary->has_record || summary->is_batch || node->report_count > 0)
            put_fields(store, sql_bind(store, store->put[SUBJECT_NODE], "i", run), 1, SUBJECT_NODE,
                       node);
    return run;
}

struct detailing {
    struct store *store;
    int64_t report;
    int64_t items[SUBJECT_COUNT];
};

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of subjects
static void put_lists_of(struct detailing *detailing, enum subject parent, const void *figures)
{
    struct store *store = detailing->store;
    const void *item;

    FOR_EACH_DETAIL (subject) {
        for (size_t i = 0;
             subjects[subject].parent == parent && (item = detail_at(subject, figures, i)); i++) {
            const char *key = subjects[subject].is_series ? "i" : "ii";
            sqlite3_stmt *put = sql_bind(store, store->put[subject], key, detailing->report,
                                         detailing->items[subject]++);
            put_fields(store, put, (int)strlen(key), subject, item);
            put_lists_of(detailing, subject, item);
        }
    }
}

void rows_put_details(struct store *store, int64_t report, const struct node_summary *node)
{
    put_lists_of(&(struct detailing){store, report, {0}}, SUBJECT_NODE, node);
}

void rows_delete_details(struct store *store, int64_t run, const char *node)
{
    FOR_EACH_DETAIL (subject)
        SQL_RUN(store, store->delete_of_node[subject], "it", run, node);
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
    SQL_RUN(store, "DELETE FROM nodes WHERE run = ?1", "i", run);
    SQL_RUN(store, "DELETE FROM jobs WHERE run = ?1", "i", run);
}
