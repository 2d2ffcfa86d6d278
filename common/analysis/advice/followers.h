// SPDX-License-Identifier: GPL-2.0-or-later
// What a job needs beyond what was measured, because its programs follow its request: a runtime
// that sizes a heap, a script that passes Slurm's variables on, or an srun with numbers of its own.
// common/config/habits.c has the table of them.
#pragma once

#include "common/analysis/advice/size.h"

// node_safe_memory, raised for those, but not above what the node had.
double node_least_memory(const struct evidence *evidence, const struct node_summary *node);

// The limit that the heaps on the node need, if options have set their size; else 0.
double node_heap_memory(const struct evidence *evidence, const struct node_summary *node);

// The least CPUs for each task, and the least nodes, that its steps can start on.
double least_cpus_per_task(const struct evidence *evidence);
double least_nodes(const struct evidence *evidence);

// The fewest GPUs among which the node's programs would find those that they used.
double node_least_gpus(const struct node_summary *node);

// Says what keeps one of `resizes` from going as far as the measurements would allow, and how to
// change that. NULL if nothing does.
const char *followers_explain(const struct evidence *evidence, unsigned resizes);
