// SPDX-License-Identifier: GPL-2.0-or-later
// SQL functions that call the summary's own code, so that lists and reports share one formula.
#pragma once

#include "common/store/sql.h"

// Defines these on the handle. They must not be used in the schema, which plain sqlite3 reads too.
//   job_label(job_id, array_job_id, array_task_id, het_job_id, het_job_offset)
//   time_limit_used(elapsed_seconds, time_limit_seconds)
//   cpu_unused(measured_seconds, used_seconds)
void functions_define(struct store *store);

// For those that belong to one query. `context` is the call's sqlite3_user_data.
typedef void function_fn(sqlite3_context *call, int count, sqlite3_value **arguments);
void function_define(struct store *store, const char *name, int argument_count, function_fn *call,
                     void *context);

// NULL becomes NAN here, and SQLite turns a result of NAN back into NULL.
double function_number(sqlite3_value *value);
const char *function_text(sqlite3_value *value);
