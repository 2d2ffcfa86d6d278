// SPDX-License-Identifier: GPL-2.0-or-later
// Remembers the requests with which a group's members failed, so that none is offered again.
#pragma once

#include "common/analysis/advice/size.h"

// The two largest of some different sizes. Each is 0 until there is one.
struct largest_two {
    double first, second;
};

// Start with a zeroed one. Memory is bytes on a node, and times are time limits in seconds.
struct failures {
    size_t count;
    double most_memory, longest_limit;
    struct largest_two memory, time;     // that may have been the cause
    double lacking_memory, lacking_time; // the most that is known to be too little
    double raised_time; // twice, by default, the longest limit that a member reached
};

// Takes note of the member if it failed. Being cancelled or losing a node is no failure. `held` is
// its size, and `resizes` what its advice would change.
void failures_add(struct failures *failures, const struct evidence *member, const struct size *held,
                  unsigned resizes, const struct rule_limits limits[RULE_COUNT]);

// Raises *size above the requests that failed. `held` is the most that any member held.
void failures_avoid(const struct failures *failures, bool has_success, const struct size *held,
                    struct size *size);

// Says in a sentence why `size` is known to fail, or returns NULL.
const char *failures_rule_out(const struct failures *failures, bool has_success,
                              const struct size *size);
