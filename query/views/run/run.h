// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of one run's report. Each prints to standard output.
#pragma once

#include "query/output/json.h"
#include "query/source/options.h"
#include "query/source/result.h"

// `step` limits the steps, tasks and processes to one step, unless it is NULL.
void job_report(const struct run_result *run, const struct options *options, const char *step);

void job_page(const struct run_result *run, const struct options *options, const char *step);

// What those two share. The omissions are those of the details.
void job_remarks(const struct run_result *run);
void job_facts(const struct run_result *run);
void job_omissions(const struct summary *summary);
void job_attempts(const struct attempts *attempts);

json_t *job_json(const struct run_result *run, const struct options *options);
void job_csv(const struct run_result *run, const struct options *options, bool is_first);

// Unless `all`, a long table has only its outliers.
void job_nodes(const struct run_result *run, bool all);
void job_gpus(const struct run_result *run, bool all);

// These need result_add_details.
void job_steps(const struct run_result *run, const char *step);
void job_tasks(const struct run_result *run, const char *step);
void job_processes(const struct run_result *run, const char *step);
void job_cores(const struct run_result *run);

void job_counters(const struct run_result *run);
void job_series(const struct run_result *run, const struct options *options);
void job_plot(const struct run_result *run, const struct options *options);

// Refuses the name of a plot that does not exist.
void job_plot_check(const struct options *options);

// The seconds from the job's start that a chart shows. If there are none, it says so.
bool job_time_range(const struct run_result *run, const struct options *options, double *from,
                    double *to);

// Whether a bucket, or a detail that is one, lies within --from and --to. Whether -N allows a node.
bool job_shows_time(const struct run_result *run, const struct options *options, double time,
                    double seconds);
bool job_shows_item(const struct run_result *run, const struct options *options,
                    enum subject subject, const void *item);
bool job_shows_node(const struct options *options, const char *node);
