// SPDX-License-Identifier: GPL-2.0-or-later
// The one thread that jobeff has in a slurmstepd. The hooks tell it how far the step has come, and
// wait for it with a deadline.
//
// slurmstepd is under the job's memory limit. If the job fills that with files in tmpfs, an OOM
// kill frees well under 100 KiB, and slurmstepd dies unless it can then start a thread of its own.
// So the sampler takes all its memory before the tasks run, and gives its thread back before Slurm
// goes on.
#pragma once

#include "plugins/spank/step.h"

// The thread stays parked, holding no lock, until every task has been forked. The step must be
// static: a stuck thread may outlive the last hook. The calls below do nothing unless this
// succeeded.
int sampler_start(struct step *step, struct failure *failure);

// With the last task, takes the first reading. The extern step has no task, and gives 0.
void sampler_task_forked(pid_t pid);

// With the last task, takes a reading, because cgroup v1 is gone by the exit hook. The thread ends.
void sampler_task_ended(int wait_status);

// Takes the last reading and, in the batch step, waits for the summary.
void sampler_finish(void);
