// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/functions.h"

#include <string.h>

#include "common/analysis/summary/format.h"
#include "common/analysis/summary/job_name.h"
#include "common/analysis/summary/numbers.h"
#include "common/store/outcomes.h"

double function_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

const char *function_text(sqlite3_value *value)
{
    return (const char *)sqlite3_value_text(value);
}

void function_define(struct store *store, const char *name, int argument_count, function_fn *call,
                     void *context)
{
    sql_check(store, sqlite3_create_function(store->db, name, argument_count,
                                             SQLITE_UTF8 | SQLITE_DETERMINISTIC, context, call,
                                             NULL, NULL));
}

static void call_job_label(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct summary ids = {0};
    double *const members[] = {&ids.job_id, &ids.array_job_id, &ids.array_task_id, &ids.het_job_id,
                               &ids.het_job_offset};

    for (int i = 0; i < count; i++)
        *members[i] = function_number(arguments[i]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
    sqlite3_result_text(call, format_job_id(&ids).chars, -1, SQLITE_TRANSIENT);
}

static void call_time_limit_used(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(
        call, time_limit_used(function_number(arguments[0]), function_number(arguments[1])));
}

static void call_cpu_unused(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(call,
                          cpu_unused(function_number(arguments[0]), function_number(arguments[1])));
}

static void call_large_waiting_share(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(
        call, large_waiting_share(function_number(arguments[0]), function_number(arguments[1])));
}

static void call_seconds_behind(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const struct store *store = sqlite3_user_data(call);
    struct summary run = {.state = function_text(arguments[0])};
    double *const members[] = {&run.start_time, &run.last_reading_time, &run.elapsed_seconds,
                               &run.suspended_seconds};

    for (int i = 1; i < count; i++)
        *members[i - 1] = function_number(arguments[i]);
    sqlite3_result_double(call, run.state ? seconds_behind(&run, to_seconds(store->answer_ms)) : 0);
}

static void call_limit_if_in_force(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_double(
        call, limit_if_in_force(function_number(arguments[0]), function_number(arguments[1])));
}

static void call_if_fresh(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const struct store *store = sqlite3_user_data(call);
    struct recent_figures recent = {.cpu_cores = function_number(arguments[0]),
                                    .expiry_time = function_number(arguments[1])};

    (void)count;
    recent_expire(&recent, to_seconds(store->answer_ms));
    sqlite3_result_double(call, recent.cpu_cores);
}

// NULL past the last.
static void call_module_at(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *module = function_text(arguments[0]);

    (void)count;
    for (int place = sqlite3_value_int(arguments[1]); module && place > 0; place--)
        if ((module = strchr(module, ':')))
            module++;
    if (module) // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
        sqlite3_result_text(call, module, (int)strcspn(module, ":"), SQLITE_TRANSIENT);
}

// What tells the same job, within an owner's. A name that says nothing needs a script or an array.
static void call_same_job(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *name = function_text(arguments[0]), *comment = function_text(arguments[1]),
               *source = function_text(arguments[2]);

    (void)count;
    if (source || !job_family_is_vague(job_family_of(name, comment)))
        sqlite3_result_int64(call, outcomes_family(name, comment, source));
}

void functions_define(struct store *store)
{
    static const struct {
        const char *name;
        int argument_count;
        function_fn *call;
    } functions[] = {
        {"job_label", 5, call_job_label},
        {"time_limit_used", 2, call_time_limit_used},
        {"cpu_unused", 2, call_cpu_unused},
        {"large_waiting_share", 2, call_large_waiting_share},
        {"seconds_behind", 5, call_seconds_behind},
        {"limit_if_in_force", 2, call_limit_if_in_force},
        {"module_at", 2, call_module_at},
        {"same_job", 3, call_same_job},
        {"if_fresh", 2, call_if_fresh},
    };

    for (size_t i = 0; i < LENGTH(functions); i++)
        function_define(store, functions[i].name, functions[i].argument_count, functions[i].call,
                        store);
}
