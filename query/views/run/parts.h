// SPDX-License-Identifier: GPL-2.0-or-later
// The parts from which layout.c puts a run together.
#pragma once

#include "query/views/run/run.h"

// Sentences on how fresh and how exact the figures are.
void show_remarks(struct output *out, const struct run_result *run);

// What the tables of details leave out.
void show_omissions(struct output *out, const struct summary *summary);

// The sum over a requeued job's attempts. Only its first attempt, which is shown last, has it.
void show_attempts(struct output *out, const struct attempts *attempts);

void show_facts(struct output *out, const struct run_result *run);
void show_counters(struct output *out, const struct run_result *run);

// A page has the whole name, by which it finds the node's charts.
const char *node_cell(const struct output *out, struct arena *arena,
                      const struct node_summary *node);

// Unless `all`, a long table has only its outliers.
void show_nodes(struct output *out, const struct run_result *run, bool all);
void show_gpus(struct output *out, const struct run_result *run, bool all);

// Call result_add_details first. `step` limits the table to that step, unless it is NULL.
void show_steps(struct output *out, const struct run_result *run, const char *step);
void show_tasks(struct output *out, const struct run_result *run, const char *step);
void show_processes(struct output *out, const struct run_result *run, const char *step);
void show_cores(struct output *out, const struct run_result *run);

// The programs, libraries and ranks. Unless `all_ranks`, many ranks are left out.
void show_programs(struct output *out, const struct run_result *run, bool all_ranks);

// The modules and thread variables. Unless `all`, only the last few modules.
void show_environment(struct output *out, const struct run_result *run, bool all);

// The series as a table, as plots and as charts.
void show_series(struct output *out, const struct run_result *run, const struct options *options);
void show_plots(struct output *out, const struct run_result *run, const struct options *options);
void show_charts(struct output *out, const struct run_result *run, const struct options *options);

// More nodes than this are not drawn or listed one by one. page.css has as many colours.
#define FEW_NODES 8
