// SPDX-License-Identifier: GPL-2.0-or-later
// How the run time of the same work falls with more CPUs or GPUs, and which size to pick.
#pragma once

#include "common/util/arena.h"

// A size is worth its cost down to this parallel efficiency.
#define WORTHWHILE_EFFICIENCY 0.7

struct timed_run {
    double cpus, gpus, seconds;
};

struct scaling_step {
    double size;                 // CPUs or GPUs
    double seconds;              // the median of its runs
    double speed_up, efficiency; // against the smallest size
    size_t run_count;
};

struct scaling {
    bool is_by_gpus;                 // as all had some, but not equally many
    struct scaling_step *steps;      // from the smallest up
    size_t count;                    // 0 unless there are two sizes
    const struct scaling_step *pick; // the fastest that is worthwhile
};

// Takes runs that succeeded, and sorts them. If memory runs out, there are no steps.
struct scaling scaling_of(struct arena *arena, struct timed_run *runs, size_t count);

static inline double scaling_size(const struct scaling *scaling, const struct timed_run *run)
{
    return scaling->is_by_gpus ? run->gpus : run->cpus;
}
