// SPDX-License-Identifier: GPL-2.0-or-later
// Made-up readings, entered in a real ledger as the sampler enters them, at any speed. They are as
// large and as noisy as those of a busy machine, so that no size is flattered.
#pragma once

#include "plugins/spank/agent/report.h"

#define TICK_MS (10 * SECOND_MS)
#define MIB_PER_CPU 4000

struct workload {
    uint32_t nodes, cpus, gpus; // the last two on each node
    int64_t start_ms, length_ms;
    uint32_t steps; // from srun, one after the other, with a task for each CPU
};

struct simulated_node {
    struct workload workload;
    struct ledger *ledger;
    struct ledger_step batch, step;
    struct values job, of_step, levels;
    uint64_t busy_ms[LEDGER_CORES_MAX], task_ms[LEDGER_CORES_MAX], memory;
    unsigned short random[3];
    double pace; // how busy this node's tasks are
    int64_t now_ms;
    bool is_first, has_ended;
};

struct identity {
    uint32_t job_id, node; // the second counts the cluster's nodes
};

// These leave when memory runs out. Only the first node of a job has the batch step.
void node_begin(struct simulated_node *node, struct workload workload, uint32_t seed,
                bool is_first);
void node_run_until(struct simulated_node *node, int64_t until_ms);
void node_free(struct simulated_node *node);

// With the series from where the last call left off.
Report *node_report(struct arena *arena, struct simulated_node *node);

// A copy of the report as that job's on that node. It shares all but its top level.
Report *report_as(struct arena *arena, const Report *report, struct identity identity);

Report *simulated_closing(struct arena *arena, struct workload workload, struct identity identity);

// The identity has the job's first node.
Record *simulated_record(struct arena *arena, struct workload workload, struct identity identity);

// Whose job it is.
#define SIMULATED_USERS 500
#define FIRST_UID 20000
