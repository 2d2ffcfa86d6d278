// SPDX-License-Identifier: GPL-2.0-or-later
// Brings a series onto evenly spaced columns. For a level, such as memory, a column has the highest
// value, so that no peak is lost. For a rate it has the average. It is NAN where there is no
// reading.
#pragma once

#include "query/source/result.h"

struct grid {
    double from, width; // Unix time, and seconds
    size_t columns;
};

// A metric of a node, or one of these of a GPU. An enum gpu_effort is added to the last.
typedef unsigned quantity_t;
enum { GPU_BUSY = METRIC_COUNT, GPU_MEMORY_USED, GPU_WATTS, GPU_EFFORT };

// Each returns a value for each of the grid's columns, in the arena.
double *trace_node(struct arena *arena, struct grid grid, const struct run_result *run,
                   const struct node_summary *node, quantity_t quantity);
double *trace_gpu(struct arena *arena, struct grid grid, const struct gpu_summary *gpu,
                  quantity_t quantity);

// Whether some GPU of the node has a value for it.
bool gpus_have(const struct node_summary *node, quantity_t quantity);

// For the series of a core.
double *trace_cpu(struct arena *arena, struct grid grid, struct list points);

// A process's CPU time is spread over all of a column that the node's readings cover, as the job's
// is. So processes that ran one after another never add up to more than the job used.
double *trace_process(struct arena *arena, struct grid grid, const struct node_summary *node,
                      const struct process_summary *process);

// The most that the job could have had, or NAN.
double node_limit(const struct node_summary *node, quantity_t quantity);
double gpu_limit(const struct gpu_summary *gpu, quantity_t quantity);
