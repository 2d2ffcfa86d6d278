// SPDX-License-Identifier: GPL-2.0-or-later
// The size of a request: as a job had it, and as it could safely be.
#pragma once

#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"

// A node that keeps some cores for the system still counts as taken whole.
#define WHOLE_NODE_SHARE 0.9

#define MEMORY_MARGIN 1.2

// NAN stands for unknown. What is unknown is never changed.
struct size {
    double nodes, tasks, cpus_per_task;
    double tasks_per_node; // 0 where Slurm may choose
    bool exclusive, has_whole_nodes;
    double gpus_per_node;
    double memory_per_node, memory_per_cpu; // either is enough
    double seconds;
};

struct size size_held(const struct evidence *evidence);

// Applies a set of enum resize, and changes what is coupled to them.
struct size size_fit(const struct evidence *evidence, unsigned resizes,
                     const struct rule_limits limits[RULE_COUNT]);

bool size_cores_differ(const struct size *a, const struct size *b);

// size_cores.c

// The whole cores that this many busy ones take.
double cores_to_hold(double busy);

// A node's tasks in the size that the job held, or in one that size_fit_cores made of it.
double node_tasks(const struct evidence *evidence, const struct node_summary *node,
                  const struct size *held, const struct size *size);
void size_fit_cores(const struct evidence *evidence, const struct size *held, struct size *size);

// size_memory.c

// The peak, or what was sampled where the peak is only a bound.
double node_sure_peak(const struct summary *summary, const struct node_summary *node);

// With room to spare. It is under the allocation only as far as the bound on the peak allows.
double node_safe_memory(const struct summary *summary, const struct node_summary *node);

// Not so with the site's default, or if the job's cores leave no room for another job anyway.
bool memory_is_a_choice(const struct evidence *evidence);

// Up, to a figure that someone might have typed.
double size_round_memory(double bytes);

void size_fit_memory(const struct evidence *evidence, unsigned resizes, double factor,
                     const struct size *held, struct size *size);
