// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes one request for jobs that are submitted with the same one: an array's tasks, or the jobs of
// a workflow's rule.
#pragma once

#include "common/analysis/advice/advice.h"
#include "common/analysis/advice/failures.h"

// Start with a zeroed one.
struct group_need {
    size_t members, succeeded;          // only members that started count
    struct job_request request;         // of the first member of which it is known best
    struct size held, wanted, in_place; // in_place is wanted, but with the cores as held
    double memory_per_task;
    double most_cpus; // that one member held
    struct failures failures;
    double seconds; // that the members ran, together
    bool requests_differ;
    bool memory_units_differ;
    bool has_long_success;
    bool memory_is_a_choice;
};

// Widens the need to cover the member, for which `advice` is the result of advise. A member that
// never started or was never used, or whose request is unknown, is ignored.
void group_need_add(struct group_need *need, struct arena *arena, const struct summary *member,
                    const struct advice *advice, const struct rule_limits limits[RULE_COUNT]);

// Says in a sentence why no request can be offered that has not failed already, or returns NULL.
const char *group_need_obstacle(const struct group_need *need,
                                const struct rule_limits limits[RULE_COUNT]);

// The size that covers every member, unless there is an obstacle.
struct size group_need_size(const struct group_need *need,
                            const struct rule_limits limits[RULE_COUNT]);

// Returns every option of the request, changed or not, or none if there is an obstacle. Ignore the
// old values if requests_differ.
struct changes group_need_changes(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT]);

// The same for people, with cautions that name the options to take out.
struct changes group_need_request(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT]);
