// SPDX-License-Identifier: GPL-2.0-or-later
// The thread that measures a step. The hooks only tell it how far the step has come, and wait for
// it with a deadline.
#pragma once

#include "plugins/spank/step.h"

// The thread stays parked, holding no lock, until every task has been forked. The step must be
// static, and the sampler is never freed: a stuck thread may outlive the last hook.
struct sampler *sampler_create(struct step *step, struct failure *failure);

// With the last task, takes the first reading.
void sampler_task_forked(struct sampler *sampler, uint32_t id, pid_t pid);

// With the last task, takes a reading, because cgroup v1 is gone by the exit hook.
void sampler_task_ended(struct sampler *sampler, int wait_status);

// Takes the last reading and, in the batch step, appends the summary.
void sampler_finish(struct sampler *sampler);
