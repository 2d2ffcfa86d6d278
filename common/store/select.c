// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/select.h"

#include <string.h>

#include "common/store/filter.h"
#include "common/store/tables.h"

struct formula {
    const char *name, *value;
    const char *rank; // for sorting, if not the value
};

// A running job has no record, and so no user's name, yet.
#define USER_NAME                                                                                  \
    "coalesce(user, (SELECT user FROM jobs AS older WHERE older.uid = jobs.uid AND user NOT NULL"  \
    " ORDER BY " END_OR_NEVER " DESC), uid)"

// These do for a row what summary_catch_up does for a summary.
#define BEHIND                                                                                     \
    "CASE WHEN end_time IS NULL THEN seconds_behind(state, start_time, last_reading_time,"         \
    " elapsed_seconds, suspended_seconds) ELSE 0 END"
#define ELAPSED "elapsed_seconds + " BEHIND
#define ALLOCATED(kind, count)                                                                     \
    kind "_allocated_seconds + ifnull(" count " * (NOT resized) * " BEHIND ", 0)"
#define TIME_LIMIT                                                                                 \
    "CASE WHEN end_time IS NULL THEN limit_if_in_force(" ELAPSED ", time_limit_seconds)"           \
    " ELSE time_limit_seconds END"

// What the state hides.
#define PROBLEM                                                                                    \
    "CASE WHEN state = 'OUT_OF_MEMORY' THEN NULL"                                                  \
    " WHEN oom_kills > 0 OR first_oom_time NOT NULL THEN 'OOM kill'"                               \
    " WHEN state IN ('COMPLETED', 'COMPLETING') THEN 'step ' || failed_step || ' failed' END"

#define LARGE_WAITING "large_waiting_share(cpu_waiting_seconds, cpu_seconds)"

static const struct formula job_formulas[] = {
    {"job", "job_label(job_id, array_job_id, array_task_id, het_job_id, het_job_offset)",
     "ifnull(array_job_id, job_id) + ifnull(array_task_id, 0) / 1e8"},
    {"user", USER_NAME, NULL},
    {"exit", "exit_code || ':' || signal", "exit_code + 256 * signal"},
    {"wait_seconds", "start_time - submit_time", NULL},
    {"problem", PROBLEM, NULL},
    {"cpu_waiting", LARGE_WAITING, NULL},
    {"elapsed_seconds", ELAPSED, NULL},
    {"cpu_allocated_seconds", ALLOCATED("cpu", "cpus"), NULL},
    {"gpu_allocated_seconds", ALLOCATED("gpu", "gpu_count"), NULL},
    {"time_limit_seconds", "CASE WHEN time_unlimited THEN 9e999 ELSE " TIME_LIMIT " END", NULL},
    {"time_limit_used", "time_limit_used(" ELAPSED ", " TIME_LIMIT ")", NULL},
    {"tres",
     "ifnull(tres, 'cpu=' || cpus || ifnull(',mem=' || (memory_allocated_bytes >> 20) || 'M', '')"
     " || ',node=' || nodes_held)",
     NULL},
    {NULL, NULL, NULL},
};

// The time around a batch script has no readings, but is not missing any either.
#define WITH_OVERHEAD "ifnull(elapsed_seconds / (elapsed_seconds - overhead_seconds), 1)"

// An average over the GPU time for which it is known. Clusters are merged by those hours.
#define EFFORT_SUMS(name)                                                                          \
    " sum(share * gpu_measured_seconds * " name ") AS " name "_sum,"                               \
    " sum(CASE WHEN " name " NOT NULL THEN share * gpu_measured_seconds END) AS " name "_known,"
#define EFFORT_TOTALS(name)                                                                        \
    {name, "sum(" name "_sum) / sum(" name "_known)", NULL},                                       \
    {                                                                                              \
        name "_hours", HOURS(name "_known"), NULL                                                  \
    }

// What is added up for each group. `share` is the part of a run's time that lies in the period, and
// `cpu_share` that of its CPU time.
static const char group_sums[] =
    "ifnull(max(user), " USER_NAME ") AS user, account, \"partition\", count(*) AS runs,"
    " sum(share * cpu_allocated_seconds) AS cpu_held,"
    " sum(share * cpu_measured_seconds) AS cpu_measured,"
    " sum(share * cpu_measured_seconds * " WITH_OVERHEAD ") AS cpu_covered,"
    " sum(cpu_share * cpu_seconds) AS cpu_used,"
    " sum(cpu_unused_seconds / max(cpu_unused(cpu_measured_seconds, cpu_seconds), 1e-9)"
    " * cpu_unused(share * cpu_measured_seconds, cpu_share * cpu_seconds))"
    " AS cpu_unused,"
    " sum(cpu_share * cpu_seconds * " LARGE_WAITING ") AS cpu_waiting,"
    " sum(share * gpu_allocated_seconds) AS gpu_held,"
    " sum(share * gpu_measured_seconds * " WITH_OVERHEAD ") AS gpu_covered,"
    " sum(share * gpu_unused_seconds) AS gpu_unused,"
    // clang-format off
    EFFORT_SUMS("gpu_sm_activity")
    EFFORT_SUMS("gpu_sm_occupancy")
    EFFORT_SUMS("gpu_tensor_activity")
    EFFORT_SUMS("gpu_memory_bandwidth")
    // clang-format on
    " sum(share * elapsed_seconds * memory_allocated_bytes) AS memory_held,"
    " sum(share * memory_unused_byte_seconds) AS memory_unused";

#define NAME_OF(key) "CASE WHEN count(*) > 1 THEN '(all)' ELSE " key " END"
#define HOURS(seconds) "sum(" seconds ") / 3600"
#define NOT_MEASURED(kind) "round(max(1 - total(" kind "_covered) / sum(" kind "_held), 0), 12)"

// Over the sums of one group, or of all.
static const struct formula total_formulas[] = {
    {"user", NAME_OF("user"), NULL},
    {"account", NAME_OF("account"), NULL},
    {"partition", NAME_OF("\"partition\""), NULL},
    {"runs", "sum(runs)", NULL},
    {"core_hours", HOURS("cpu_held"), NULL},
    {"core_hours_not_measured", NOT_MEASURED("cpu"), NULL},
    {"measured_core_hours", HOURS("cpu_measured"), NULL}, // for adding up several clusters
    {"cpu_efficiency", "sum(cpu_used) / sum(cpu_measured)", NULL},
    {"unused_core_hours", HOURS("cpu_unused"), NULL},
    {"waiting_core_hours", HOURS("cpu_waiting"), NULL},
    {"gpu_hours", "nullif(" HOURS("gpu_held") ", 0)", NULL},
    {"gpu_hours_not_measured", NOT_MEASURED("gpu"), NULL},
    {"unused_gpu_hours", HOURS("gpu_unused"), NULL},
    EFFORT_TOTALS("gpu_sm_activity"),
    EFFORT_TOTALS("gpu_sm_occupancy"),
    EFFORT_TOTALS("gpu_tensor_activity"),
    EFFORT_TOTALS("gpu_memory_bandwidth"),
    {"memory_gib_hours", HOURS("memory_held") " / (1 << 30)", NULL},
    {"unused_memory_gib_hours", HOURS("memory_unused") " / (1 << 30)", NULL},
    {NULL, NULL, NULL},
};

static bool is_column(const char *name)
{
    struct field field;

    for (size_t cursor = 0; field_next(SUBJECT_JOB, NULL, &cursor, &field);)
        if (strcmp(field.name, name) == 0)
            return true;
    return false;
}

static void append_field(struct store *store, sqlite3_str *sql, const Query *query,
                         const char *name, bool ranks)
{
    const struct formula *formula = query->totals_by ? total_formulas : job_formulas;
    struct failure why;

    while (formula->name && strcmp(formula->name, name) != 0)
        formula++;
    if (formula->name) {
        sqlite3_str_appendf(sql, "(%s)", ranks && formula->rank ? formula->rank : formula->value);
    } else if (!query->totals_by && is_column(name)) {
        sqlite3_str_appendf(sql, "\"%w\"", name);
    } else {
        failure_describe(&why, "it has no field '%.60s'", name);
        sql_fail(store, why.text);
    }
}

static void append_order(struct store *store, sqlite3_str *sql, const Query *query)
{
    sqlite3_str_appendall(sql, " ORDER BY ");
    for (size_t i = 0; i < query->n_order; i++) {
        const Order *order = query->order[i];
        append_field(store, sql, query, order->field, true);
        sqlite3_str_appendall(sql, " IS NULL, ");
        append_field(store, sql, query, order->field, true);
        sqlite3_str_appendall(sql, order->descending ? " DESC, " : ", ");
    }
    if (query->totals_by)
        sqlite3_str_appendall(sql, "1");
    else if (query->filter->n_jobs > 0)
        sqlite3_str_appendall(sql, "ifnull(start_time, end_time) DESC, run DESC");
    else
        sqlite3_str_appendall(sql, END_OR_NEVER " DESC, run DESC");
    if (query->has_limit)
        sqlite3_str_appendf(sql, " LIMIT %u", query->limit);
}

// A run that crosses an edge of the period has its CPU time split by its series. Allocated time
// can only be split in proportion to wall time. So the CPU time is split that way too if the run
// was resized or suspended, or if readings are missing.
static void append_shares(sqlite3_str *sql, const Filter *filter)
{
    long long since = filter->since, until = filter->has_until ? filter->until : INT64_MAX / 2;
    char *inside = sqlite3_mprintf(
        "start_time >= %lld AND coalesce(end_time, last_reading_time, 0) <= %lld", since, until);
    char *share = sqlite3_mprintf(
        "max(min(ifnull(end_time, last_reading_time), %lld) - max(start_time, %lld), 0) * 1.0"
        " / (ifnull(end_time, last_reading_time) - start_time)",
        until, since);

    sqlite3_str_appendf(
        sql,
        "CASE WHEN %s THEN 1.0 ELSE %s END AS share, CASE WHEN %s THEN 1.0 ELSE ifnull("
        "(SELECT sum(cpu_cores * max(min(time + seconds, %lld) - max(time, %lld), 0))"
        " / sum(cpu_cores * seconds) FROM samples WHERE samples.run = jobs.run AND NOT resized"
        " AND suspended_seconds < 1 AND (complete OR end_time IS NULL)), %s) END AS "
        "cpu_share",
        inside, share, inside, until, since, share);
    sqlite3_free(inside);
    sqlite3_free(share);
}

static void append_fields(struct store *store, sqlite3_str *sql, const Query *query)
{
    sqlite3_str_appendall(sql, query->n_fields > 0 ? "SELECT " : "SELECT run, job_id, uid");
    for (size_t i = 0; !store->fault && i < query->n_fields; i++) {
        sqlite3_str_appendall(sql, i > 0 ? ", " : "");
        append_field(store, sql, query, query->fields[i], false);
    }
}

// The jobs are read once, so the grand total is that of the very same rows.
static void append_totals(struct store *store, sqlite3_str *sql, const Query *query,
                          struct viewer viewer, const char *jobs)
{
    const char *key = strcmp(query->totals_by, "user") == 0 ? "uid" : query->totals_by;

    if (!is_column(key))
        sql_fail(store, "it has no such totals");
    // The + keeps SQLite off the index of users, which would read the file in random order.
    sqlite3_str_appendf(sql, "WITH sums AS (SELECT +\"%w\" AS grouped_by, %s FROM (SELECT *, ", key,
                        group_sums);
    append_shares(sql, query->filter);
    sqlite3_str_appendf(sql, " FROM %s AS jobs WHERE start_time NOT NULL AND ", jobs);
    filter_append(sql, query->filter, viewer);
    sqlite3_str_appendall(sql, ") AS jobs GROUP BY 1) SELECT * FROM (");
    append_fields(store, sql, query);
    sqlite3_str_appendall(sql, " FROM sums GROUP BY grouped_by");
    append_order(store, sql, query);
    sqlite3_str_appendall(sql, ")");
    if (!query->grand_total)
        return;
    sqlite3_str_appendall(sql, " UNION ALL ");
    append_fields(store, sql, query);
    sqlite3_str_appendall(sql, " FROM sums GROUP BY NULL HAVING count(*) > 1");
}

char *select_build(struct store *store, const Query *query, struct viewer viewer, const char *jobs)
{
    sqlite3_str *sql = sqlite3_str_new(store->db);

    if (query->n_fields > ROW_FIELDS_MAX || query->n_order > ROW_FIELDS_MAX) {
        sql_fail(store, "a question may name 64 fields at most");
    } else if (query->totals_by && query->n_fields == 0) {
        sql_fail(store, "totals need fields");
    } else if (query->totals_by) {
        append_totals(store, sql, query, viewer, jobs);
    } else {
        append_fields(store, sql, query);
        sqlite3_str_appendf(sql, " FROM %s AS jobs WHERE ", jobs);
        filter_append(sql, query->filter, viewer);
        append_order(store, sql, query);
    }
    return sql_finish_text(store, sql, "");
}
