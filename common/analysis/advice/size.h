// SPDX-License-Identifier: GPL-2.0-or-later
// The size of a request: what a job held, and what it could safely ask for.
#pragma once

#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/memory_need.h"
#include "common/analysis/advice/rules.h"

// A job with this share of a node's CPUs has the whole node, as CoreSpecCount may keep some back.
#define WHOLE_NODE_SHARE 0.9

// NAN stands for unknown. What is unknown is never changed.
struct size {
    double nodes, tasks, cpus_per_task;
    double tasks_per_node; // 0 where Slurm may choose
    bool exclusive;
    double gpus_per_node;
    double memory_per_node, memory_per_cpu; // either is enough
    double seconds;
    double allocated_cpus, threads_per_core; // as it was held
};

struct size size_held(const struct evidence *evidence);

// Returns the held size after a set of enum resize, with what depends on them changed to match.
struct size size_fit(const struct evidence *evidence, unsigned resizes,
                     const struct rule_limits limits[RULE_COUNT]);

// The most that the job is known to be allowed: on a node of that size, and as a time limit. Where
// the site's limit is unknown, that is what it had.
double size_most_memory(const struct job_request *request, const struct size *held,
                        const struct size *size);
double size_most_seconds(const struct job_request *request, const struct size *held);

// Gives *size that much memory on each node, or as near as it may have.
void size_scale_memory(const struct job_request *request, double bytes, const struct size *held,
                       struct size *size);

// Whether the job may have the time that it could take with fewer cores.
bool has_time_for_fewer_cores(const struct evidence *evidence);

// Rounds up to a time limit that a person would type.
double size_round_time(double seconds);

bool size_cores_differ(const struct size *a, const struct size *b);

// size_cores.c

// Rounds a number of busy cores up to whole ones, allowing for noise in the readings.
double cores_to_hold(double busy);

// How many tasks the node has in `size`, which is `held` or a result of size_fit_cores.
double node_tasks(const struct evidence *evidence, const struct node_summary *node,
                  const struct size *held, const struct size *size);

// The fewest cores that the job could have done with: those that were busy, or that its memory
// takes under MaxMemPerCPU.
double cores_needed(const struct evidence *evidence);

// Lowers the nodes, tasks and CPUs of *size to those that were used, if that saves any CPUs.
void size_fit_cores(const struct evidence *evidence, const struct size *held, struct size *size);

// Takes the nodes that did no work out of *size, and leaves the others as they are. Returns whether
// it could.
bool size_drop_idle_nodes(const struct evidence *evidence, const struct size *held,
                          struct size *size);

// size_memory.c

// Whether asking for less memory would help. It would not with the site's default, or if the job's
// cores leave no room for another job anyway.
bool memory_is_a_choice(const struct evidence *evidence);

// Rounds up to a figure that a person would type, such as 250M or 6G.
double size_round_memory(double bytes);

// Sets the memory of *size, whose cores and GPUs are already fitted. RAISE_MEMORY multiplies it by
// `factor`.
void size_fit_memory(const struct evidence *evidence, unsigned resizes, double factor,
                     const struct size *held, struct size *size);
