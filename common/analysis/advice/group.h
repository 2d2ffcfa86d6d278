// SPDX-License-Identifier: GPL-2.0-or-later
// One request for jobs that share theirs: an array's tasks, or the jobs of a workflow's rule.
#pragma once

#include "common/analysis/advice/advice.h"

// Zeroed to begin with.
struct group_need {
    size_t members, succeeded;          // that have started
    struct job_request request;         // of the first member
    struct size held, wanted, in_place; // the last is fitted in all but its cores
    double memory_per_task;
    double most_cpus; // that one member held
    bool requests_differ;
    bool memory_is_a_choice;
};

// `advice` is what advise said of the member.
void group_need_add(struct group_need *need, struct arena *arena, const struct summary *member,
                    const struct advice *advice, const struct rule_limits limits[RULE_COUNT]);

// Every option of the request. The old ones mean nothing if the members' requests differ.
struct changes group_need_request(const struct group_need *need,
                                  const struct rule_limits limits[RULE_COUNT]);
