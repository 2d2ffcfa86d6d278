// SPDX-License-Identifier: GPL-2.0-or-later
// What Slurm tells of the step that this slurmstepd runs. It is copied out during the hooks, since
// a SPANK handle lasts no longer than its hook. Making sense of it is left to the agent.
#pragma once

#include <slurm/spank.h>

#include "plugins/spank/agent/protocol.h"

struct step {
    struct step_facts facts;
    const char *node;
    bool may_have_gpus;
    int launch_sockets[2]; // in the batch step: slurmstepd's end, and the task's
    size_t texts_size;
    char *texts; // of TEXTS_MAX_BYTES, and never freed
};

// Takes a zeroed step, and the arguments of the plugstack.conf line.
int step_describe(spank_t spank, struct step *step, int argc, char **argv, struct failure *failure);

// Adds what holds only once the step is in its cgroups. `task` is 0 if it has none.
void step_add_confinement(struct step *step, pid_t task);

// In the batch task's process: sends the struct launch.
void step_send_launch(spank_t spank, const struct step *step);
