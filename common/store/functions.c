// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/functions.h"

#include "common/analysis/summary/format.h"
#include "common/analysis/summary/numbers.h"

// NULL becomes NAN here, and SQLite turns a result of NAN back into NULL.
static double number_of(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

static void call_job_label(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct summary ids = {0};
    double *const members[] = {&ids.job_id, &ids.array_job_id, &ids.array_task_id, &ids.het_job_id,
                               &ids.het_job_offset};

    for (int i = 0; i < count; i++)
        *members[i] = number_of(arguments[i]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
    sqlite3_result_text(call, format_job_id(&ids).chars, -1, SQLITE_TRANSIENT);
}

static void call_time_limit_used(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(call, time_limit_used(number_of(arguments[0]), number_of(arguments[1])));
}

static void call_cpu_unused(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(call, cpu_unused(number_of(arguments[0]), number_of(arguments[1])));
}

static void call_large_waiting_share(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(call,
                          large_waiting_share(number_of(arguments[0]), number_of(arguments[1])));
}

static void call_seconds_behind(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const struct store *store = sqlite3_user_data(call);
    struct summary run = {.state = (const char *)sqlite3_value_text(arguments[0])};
    double *const members[] = {&run.start_time, &run.last_reading_time, &run.elapsed_seconds,
                               &run.suspended_seconds};

    for (int i = 1; i < count; i++)
        *members[i - 1] = number_of(arguments[i]);
    sqlite3_result_double(call, run.state ? seconds_behind(&run, to_seconds(store->answer_ms)) : 0);
}

static void call_limit_if_in_force(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(call,
                          limit_if_in_force(number_of(arguments[0]), number_of(arguments[1])));
}

void functions_define(struct store *store)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"job_label", 5, call_job_label},
        {"time_limit_used", 2, call_time_limit_used},
        {"cpu_unused", 2, call_cpu_unused},
        {"large_waiting_share", 2, call_large_waiting_share},
        {"seconds_behind", 5, call_seconds_behind},
        {"limit_if_in_force", 2, call_limit_if_in_force},
    };

    for (size_t i = 0; i < LENGTH(functions); i++)
        sql_check(store,
                  sqlite3_create_function(store->db, functions[i].name, functions[i].argument_count,
                                          SQLITE_UTF8 | SQLITE_DETERMINISTIC, store,
                                          functions[i].call, NULL, NULL));
}
