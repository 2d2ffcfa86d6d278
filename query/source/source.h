// SPDX-License-Identifier: GPL-2.0-or-later
// Where answers come from: the collector, or a store's file. Both run the same query code, and
// hand on each run or row as it arrives. All of these leave if the store cannot be reached.
#pragma once

#include "common/config/settings.h"
#include "query/source/options.h"
#include "query/source/result.h"

struct source {
    const struct options *options;
    const struct settings *settings;
};

// What they are given lasts only for the call.
typedef void run_fn(void *context, const struct run_result *run);
typedef void row_fn(void *context, const struct cell *cells);

// The options' filter, order and limit.
Query source_query(const struct source *source);

// Both return how many there were.
size_t source_each_run(const struct source *source, Query *query, run_fn *take, void *context);
size_t source_each_row(const struct source *source, Query *query, row_fn *take, void *context);

// The latest attempt of that job, of that task if the id is also an array's. Its summary is NULL
// if there is none.
struct run_result source_one_run(const struct source *source, struct wanted_job *job);

// Tells the user that nothing was found, and gives EXIT_NO_SUCH_JOB. `job` is NULL for a list.
int source_found_nothing(const struct source *source, const struct wanted_job *job);
