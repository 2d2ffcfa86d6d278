// SPDX-License-Identifier: GPL-2.0-or-later
// Remembers the requests with which runs of the same job failed, so that none is offered again.
#pragma once

#include "common/analysis/advice/size.h"

// The two largest of some different sizes. Each is 0 until there is one.
struct largest_two {
    double first, second;
};

// Start with a zeroed one. Memory is bytes on a node, and times are time limits in seconds.
struct failures {
    struct largest_two memory, time, cpus, gpus; // that may have been the cause of an error
    double killed_memory, reached_time;          // the most with which a run did not get by

    // Only of a group's own members.
    size_t count;
    double most_memory, longest_limit;
    double lacking_memory, lacking_time; // the most that is known to be too little
    double raised_time; // twice, by default, the longest limit that a member reached
};

// Takes note of those that failed among the run's namesakes.
void failures_add_namesakes(struct failures *failures, const struct summary *summary);

// Takes note of the member if it failed. Being cancelled or losing a node is no failure. `held` is
// its size, and `resizes` what its advice would change.
void failures_add(struct failures *failures, const struct evidence *member, const struct size *held,
                  unsigned resizes, const struct rule_limits limits[RULE_COUNT]);

// Which of FIT_CORES and FIT_GPUS took `size` down to a number with which a run has failed. `cpus`
// is how many the job held.
unsigned failures_forbid(const struct failures *failures, double cpus, const struct size *held,
                         const struct size *size);

// Raises the memory and the time of *size above those that failed. It goes beyond what was held
// only under RAISE_MEMORY or RAISE_TIME. Returns which of `resizes` that has changed.
unsigned failures_avoid(const struct failures *failures, const struct job_request *request,
                        unsigned resizes, const struct size *held, struct size *size);

// Says in a sentence why a group's `size` is known to fail, or returns NULL.
const char *failures_rule_out(const struct failures *failures, bool has_success,
                              const struct size *size);
