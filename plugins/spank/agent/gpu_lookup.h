// SPDX-License-Identifier: GPL-2.0-or-later
// Asks slurmctld which GPUs a job has on a node. Only the extern step needs that, and only without
// ConstrainDevices: Slurm gives it no variables.
#pragma once

#include <stdio.h>

#include "plugins/spank/agent/step_info.h"

// Runs the scontrol that belongs to that slurmstepd, for 10 seconds at most. Returns false if it
// does not tell.
bool gpu_lookup(const struct step_info *step, pid_t stepd, struct gpu_grant *grant);

// Reads what "scontrol --details show job" prints.
bool gpu_lookup_parse(FILE *text, uint32_t job_id, const char *node, struct gpu_grant *grant);
