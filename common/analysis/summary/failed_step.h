// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the steps of srun that failed. A script's exit code is only that of its last command.
#pragma once

#include "common/wire/values.h"

struct failed_step {
    const char *step;         // its number, or NULL if no step failed
    const char *program;      // may be NULL
    double exit_code, signal; // of its first task to fail
    const char *node;         // of that task
    double time;              // when that ended
    bool is_node_sure;        // no other failed in the same way at about that time
    bool is_one_of_several;
};

// Sets *first to the run's first step to fail. A step that Slurm killed because the job was over
// has not failed, nor has a monitor that the script killed. `end_time` is Slurm's, or NAN. Returns
// -1 when memory runs out.
int failed_step_find(struct arena *arena, const Run *run, double end_time,
                     struct failed_step *first);

// Drops the steps and tasks of a report that failed_step_find does not need.
void report_keep_failed_steps(Report *report);
