// SPDX-License-Identifier: GPL-2.0-or-later
// Shows one run, in each format.
#pragma once

#include "query/output/json.h"
#include "query/output/output.h"
#include "query/source/options.h"
#include "query/source/result.h"

// The short layout, for text: it has only the tables that the options ask for. `step` limits the
// steps, tasks and processes to that step, unless it is NULL.
void run_show_brief(struct output *out, const struct run_result *run, const struct options *options,
                    const char *step);

// The long layout, for a page: it has charts, and most tables in folds. The run must come with its
// series and details.
void run_show_full(struct output *out, const struct run_result *run, const struct options *options,
                   const char *step);

// Adds an object with all of the run's fields to the answer.
void run_json(struct json_answer *answer, const struct run_result *run,
              const struct options *options);

// Prints the run's rows of the one table that the options ask for, after the header if `is_first`.
void run_csv(const struct run_result *run, const struct options *options, bool is_first);

// Exits with a usage error if --plot names a plot that does not exist.
void check_plot_names(const struct options *options);
