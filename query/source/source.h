// SPDX-License-Identifier: GPL-2.0-or-later
// Where answers come from: the collector, or a store's file. Both run the same query code, and
// hand on each run or row as it arrives. The functions that ask exit with EXIT_UNREACHABLE if the
// store cannot be reached.
#pragma once

#include "common/config/settings.h"
#include "query/source/options.h"
#include "query/source/result.h"

struct source {
    const struct options *options;
    const struct settings *settings;
};

// The run or the cells last only for the call.
typedef void run_fn(void *context, const struct run_result *run);
typedef void row_fn(void *context, const struct cell *cells);

// A query with the options' filter, order and limit. The caller may change it and its filter.
Query source_query(const struct source *source);

// Call `take` for each run, or each row, that answers the query. Both return how many there were.
size_t source_each_run(const struct source *source, Query *query, run_fn *take, void *context);
size_t source_each_row(const struct source *source, Query *query, row_fn *take, void *context);

// The job's latest attempt, which lasts as long as the options' arena. If the id is also an
// array's, it is the task with that JobIDRaw. The summary is NULL if there is no such job.
struct run_result source_one_run(const struct source *source, struct wanted_job *job);

// no_match.c

// Takes note of whose jobs a collector lets the caller see.
void source_note_sight(Sight sight);

// What the collectors have told so far: the least of it, or SIGHT__OWN_JOBS if none has.
Sight source_sight(const struct source *source);

// Does as source_no_match for each of the options' job ids that names no job at all.
int source_check_ids(const struct source *source);

// Says on stderr why no job matched, and returns EXIT_NO_SUCH_JOB. `job` is NULL for a list.
int source_no_match(const struct source *source, const struct wanted_job *job);
