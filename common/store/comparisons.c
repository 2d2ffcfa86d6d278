// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/comparisons.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/advice/node_signs.h"
#include "common/store/select.h"
#include "common/util/buffer.h"

// A job with more runs is compared in parts of this size, each with those of its own time.
#define RUNS_AT_A_TIME 20000

// A run on several nodes does not tell which of them held it up. The columns from SIGN_COLUMN on
// are the values of enum sign.
#define RUNS                                                                                       \
    "SELECT uid || ' ' || same_job(name, comment, ifnull(script, array_job_id)) || ' ' || cpus"    \
    " || ' ' || ifnull(gpu_count, 0) || ' ' || ifnull(\"partition\", '') AS job,"                  \
    " node_list, uid, start_time, end_time, ifnull(array_job_id, job_id) + ifnull(array_task_id, " \
    "0) / 1e8,"                                                                                    \
    " cpu_stall_seconds / elapsed_seconds,"                                                        \
    " CASE WHEN state = 'COMPLETED' AND failed_step IS NULL AND attempt = 1"                       \
    " THEN elapsed_seconds END,"                                                                   \
    " CASE WHEN elapsed_seconds >= 10 THEN io_stall_seconds / elapsed_seconds END,"                \
    " CASE state WHEN 'FAILED' THEN 1 WHEN 'COMPLETED' THEN 0 END"
#define USABLE                                                                                     \
    " AND nodes_held = 1 AND node_list NOT NULL AND start_time NOT NULL AND end_time NOT NULL"     \
    " AND first_oom_time IS NULL AND job NOT NULL ORDER BY job, start_time"
#define SIGN_COLUMN 7

struct node {
    const char *name;
    struct node_signs signs;
    struct node *next;
};

struct comparing {
    struct store *store;
    struct arena arena;
    void *tree; // of the nodes, by name
    struct node *nodes;
    size_t node_count;
    struct buffer runs; // of struct compared_run, all of one job
    char *job;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct node *)left)->name, ((const struct node *)right)->name);
}

static struct node *node_named(struct comparing *comparing, const char *name)
{
    struct node **found =
        name ? tfind(&(struct node){.name = name}, &comparing->tree, by_name) : NULL;

    if (found || !name)
        return found ? *found : NULL;
    struct node *node = arena_array(&comparing->arena, 1, sizeof *node);
    if (!node || !(node->name = arena_strdup(&comparing->arena, name)) ||
        !tsearch(node, &comparing->tree, by_name))
        return NULL;
    node->next = comparing->nodes;
    comparing->nodes = node;
    comparing->node_count++;
    return node;
}

static void finish_job(struct comparing *comparing)
{
    if (node_signs_compare((struct compared_run *)comparing->runs.bytes,
                           comparing->runs.size / sizeof(struct compared_run)) < 0)
        sql_fail(comparing->store, "out of memory");
    comparing->runs.size = 0;
}

static void add_run(struct comparing *comparing, sqlite3_stmt *row)
{
    const char *job = (const char *)sqlite3_column_text(row, 0);
    struct node *node = node_named(comparing, (const char *)sqlite3_column_text(row, 1));
    struct compared_run run = {node ? &node->signs : NULL,   (uint32_t)sqlite3_column_int64(row, 2),
                               sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4),
                               sql_double(row, 5),           .cpu_stall = sql_double(row, 6)};

    if (job && (!comparing->job || strcmp(job, comparing->job) != 0 ||
                comparing->runs.size == RUNS_AT_A_TIME * sizeof run)) {
        finish_job(comparing);
        free(comparing->job);
        comparing->job = strdup(job);
    }
    for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
        run.values[sign] = sql_double(row, SIGN_COLUMN + (int)sign);
    if (!job || !node || !comparing->job || buffer_append(&comparing->runs, &run, sizeof run) < 0)
        sql_fail(comparing->store, "out of memory");
}

static void write_node(struct comparing *comparing, const struct node *node)
{
    static const char *const names[SIGN_COUNT] = {
        [SIGN_SLOW] = ", slow runs", [SIGN_STALLED] = ", I/O stalls", [SIGN_FAILED] = ", failures"};
    const struct sign_tally *slow = &node->signs.tallies[SIGN_SLOW];
    char signs[64] = "", *end = signs;

    for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
        if (sign_is_beyond_chance(&node->signs.tallies[sign], comparing->node_count))
            end = stpcpy(end, names[sign]);
    sqlite3_stmt *put =
        sql_bind(comparing->store,
                 "INSERT INTO " COMPARISONS " VALUES (?1, ?2, CASE WHEN ?2 THEN ?3 END, ?5, ?4)",
                 "tiit", node->name, (int64_t)slow->runs, (int64_t)slow->bad_runs, signs);
    if (put)
        sqlite3_bind_double(put, 5, node_signs_run_time_ratio(&node->signs));
    sql_step(comparing->store, put);
}

static void leave_to_arena(void *node)
{
    (void)node;
}

void comparisons_fill(const struct question *question)
{
    struct store *store = question->store;
    struct comparing comparing = {.store = store};
    sqlite3_str *sql = sqlite3_str_new(store->db);
    Filter everywhere = *question->query->filter;

    everywhere.n_nodes = 0;
    sql_script(store, "DROP TABLE IF EXISTS " COMPARISONS "; CREATE TABLE " COMPARISONS
                      " (node TEXT PRIMARY KEY, compared_runs, slow_runs, run_time_ratio, signs)");
    sqlite3_str_appendall(sql, RUNS);
    select_append_runs(question, sql, &everywhere);

    char *text = sql_finish_text(store, sql, USABLE);
    sqlite3_stmt *rows = sql_prepare_once(store, text);
    while (sql_step(store, rows))
        add_run(&comparing, rows);
    sqlite3_finalize(rows);
    sqlite3_free(text);
    finish_job(&comparing);
    for (const struct node *node = comparing.nodes; node; node = node->next)
        write_node(&comparing, node);
    tdestroy(comparing.tree, leave_to_arena);
    free(comparing.job);
    buffer_free(&comparing.runs);
    arena_free(&comparing.arena);
}
