// SPDX-License-Identifier: GPL-2.0-or-later
// Which of a node's GPUs a step's processes get.
#pragma once

#include "plugins/spank/agent/gres.h"
#include "plugins/spank/agent/step_info.h"

struct node_gpus {
    struct gres gres;
    struct gpu_place places[GPU_PLACES_MAX];
    size_t count;
};

struct gpu_choice {
    struct chosen_gpu {
        uint32_t index; // Slurm's
        struct gpu_place place;
        const char *refusal; // why it has no place, or NULL
    } list[GRANT_MAX];
    size_t count;
    bool is_all;        // that the job has on the node
    bool is_shared;     // with other jobs
    bool may_be_shared; // as nothing tells which GRES the job has
    bool has_mps;
};

// `grant` is the step's own, or for the extern step what Slurm says of the job.
void gpus_choose(const struct node_gpus *node, const struct step_info *step,
                 const struct gpu_grant *grant, struct gpu_choice *choice);
