// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/formulas.h"

#include <string.h>

#define NOTES_FIELD "notes"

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

#define RECENT(name)                                                                               \
    {                                                                                              \
        name, "if_fresh(" name ", recent_expiry_time)", NULL                                       \
    }

const struct formula job_formulas[] = {
    {"job", "job_label(job_id, array_job_id, array_task_id, het_job_id, het_job_offset)",
     "ifnull(array_job_id, job_id) + ifnull(array_task_id, 0) / 1e8"},
    {"user", USER_NAME, NULL},
    {"exit", "exit_code || ':' || signal", "exit_code + 256 * signal"},
    {"wait_seconds", "start_time - submit_time", NULL},
    {"problem", PROBLEM, NULL},
    {"cpu_waiting", "large_waiting_share(cpu_waiting_seconds, cpu_seconds)", NULL},
    {"group", "ifnull(\"group\", gid)", NULL},
    {NOTES_FIELD, "notes(run, job_id, uid)", NULL},
    {"memory_unused_gib_hours", "memory_unused_byte_seconds / 3600 / (1 << 30)", NULL},
    RECENT("recent_cpu_cores"),
    RECENT("recent_gpus_busy"),
    RECENT("recent_memory_bytes"),
    RECENT("idle_seconds"),
    RECENT("gpu_idle_seconds"),
    RECENT("recent_expiry_time"),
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

static bool is_column(const char *name)
{
    struct field field;

    for (size_t cursor = 0; field_next(SUBJECT_JOB, NULL, &cursor, &field);)
        if (strcmp(field.name, name) == 0)
            return true;
    return false;
}

static void append_field(struct store *store, sqlite3_str *sql, const struct formula *formulas,
                         const char *name, bool ranks)
{
    const struct formula *formula = formulas;
    struct failure why;

    while (formula->name && strcmp(formula->name, name) != 0)
        formula++;
    if (formula->name) {
        sqlite3_str_appendf(sql, "(%s)", ranks && formula->rank ? formula->rank : formula->value);
    } else if (formulas == job_formulas && is_column(name)) {
        sqlite3_str_appendf(sql, "\"%w\"", name);
    } else {
        failure_describe(&why, "it has no field '%.60s'", name);
        sql_fail(store, why.text);
    }
}

void formulas_append_fields(const struct question *question, sqlite3_str *sql,
                            const struct formula *formulas)
{
    for (size_t i = 0; i < question->query->n_fields; i++) {
        sqlite3_str_appendall(sql, i > 0 ? ", " : "");
        append_field(question->store, sql, formulas, question->query->fields[i], false);
    }
}

void formulas_append_order(const struct question *question, sqlite3_str *sql,
                           const struct formula *formulas)
{
    sqlite3_str_appendall(sql, " ORDER BY ");
    for (size_t i = 0; i < question->query->n_order; i++) {
        const Order *order = question->query->order[i];
        // Unknowns come last. In descending order SQLite puts them there by itself.
        if (!order->descending) {
            append_field(question->store, sql, formulas, order->field, true);
            sqlite3_str_appendall(sql, " IS NULL, ");
        }
        append_field(question->store, sql, formulas, order->field, true);
        sqlite3_str_appendall(sql, order->descending ? " DESC, " : ", ");
    }
}

void formulas_append_conditions(const struct question *question, sqlite3_str *sql,
                                const struct formula *formulas)
{
    const Query *query = question->query;
    bool of_jobs = formulas == job_formulas;
    Condition *const *conditions = of_jobs ? query->filter->conditions : query->having;
    size_t count = of_jobs ? query->filter->n_conditions : query->n_having;

    // Notes take longest, so they are worked out only for runs that pass all else. SQLite leaves
    // a subquery until last.
    for (size_t i = 0; i < count; i++) {
        bool is_slow = strcmp(conditions[i]->field, NOTES_FIELD) == 0;
        sqlite3_str_appendf(sql, " AND (%sholds(%d, ", is_slow ? "SELECT " : "",
                            (int)(of_jobs ? i : query->filter->n_conditions + i));
        append_field(question->store, sql, formulas, conditions[i]->field,
                     conditions[i]->has_number);
        sqlite3_str_appendall(sql, "))");
    }
}
