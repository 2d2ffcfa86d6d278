// SPDX-License-Identifier: GPL-2.0-or-later
// Builds whole jobs for the tests of advice and of the views.
#pragma once

#include "common/config/habits.h"
#include "tests/unit/support.h"

// Zeroes stand for a good job of an hour on one node of 64 CPUs and 256 GiB.
struct scene {
    const char *options; // as for make_request
    const char *nodes, *state;
    uint32_t cpus, threads_per_core; // on each node
    uint64_t memory_mib;
    int seconds, limit;
    const char *busy, *memory; // cores and MiB in equal parts of the run, such as "0 4 4"
    uint32_t srun_tasks;       // on each node. Without any, only the first node runs a step
    uint32_t peers;
    struct habits habits;
};

// Reports come in the order of the nodes, and then their closings.
Run *make_scene(struct scene scene);
#define SCENE(...) make_scene((struct scene){__VA_ARGS__})
#define LOADS_MPI .habits.traits = TRAIT_BIT(TRAIT_MPI)

// Lists a step of the program sh, which ended that many seconds into the report.
void add_ended_step(Report *report, uint32_t id, double end, int wait_status);

void add_gpu(Report *report, double utilization, double memory_mib);
