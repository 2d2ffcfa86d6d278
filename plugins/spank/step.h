// SPDX-License-Identifier: GPL-2.0-or-later
// What Slurm tells of the step that this slurmstepd runs. It is copied out during the hooks, since
// a SPANK handle lasts no longer than its hook.
#pragma once

#include <slurm/spank.h>
#include <sys/types.h>

#include "common/config/settings.h"
#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/gpu_driver.h"

struct step {
    struct settings settings;
    char slurm_conf[PATH_MAX];
    char node[NODE_NAME_BYTES];
    uint32_t job_id;
    uid_t uid;

    uint32_t id, task_count;
    char program[STEP_NAME_BYTES], given_name[STEP_NAME_BYTES];
    uint64_t memory_mib; // this and the next are the job's, on this node; 0 if unknown
    uint32_t core_count;
    struct gpu_grant gpus;
    const char *gpu_refusal; // why they cannot be measured, or NULL
    uint64_t run_hint;
    struct arena arena;
    Record *environment_record; // NULL unless this is the step's first node

    // In the batch step: a socket pair, on which the task hands back what only it can know.
    int launch_sockets[2];
    int64_t inherited_restart_count;
};

// Fills in the members down to uid, which the epilog has too.
int step_identify(spank_t spank, struct step *step, struct failure *failure);

// Reads a list such as "0,2". Accepts NULL.
struct gpu_grant step_parse_gpus(const char *list);

// Fills in all but the settings.
int step_describe(spank_t spank, struct step *step, struct failure *failure);

// Runs in the batch task's process.
void step_hand_back_launch(spank_t spank, const struct step *step);
