// SPDX-License-Identifier: GPL-2.0-or-later
// What the agent makes of a step's introduction.
#pragma once

#include "common/config/settings.h"
#include "common/util/arena.h"
#include "plugins/spank/agent/protocol.h"

#define GRANT_MAX 64

// The GPUs that Slurm gave a step or a job, as it numbers them on the node.
struct gpu_grant {
    uint32_t indexes[GRANT_MAX];
    uint32_t count;
};

struct step_info {
    struct step_facts facts;
    const char *texts; // the last of them ends in a NUL
    size_t texts_size;

    // From here on, step_info_read fills it in.
    const char *node, *program, *given_name;
    uint32_t core_count; // the job's, on this node; 0 if unknown
    struct gpu_grant gpus;
    int64_t inherited_restart_count;
    uint64_t run_hint;
};

void step_info_read(struct step_info *step);

// The value of the first text of that name after `previous`, which may be NULL. NULL if none.
const char *step_next_text(const struct step_info *step, const char *name, const char *previous);

static inline const char *step_text(const struct step_info *step, const char *name)
{
    return step_next_text(step, name, NULL);
}

// -1 unless the variable holds a number.
int64_t step_number(const struct step_info *step, const char *name);

// Reads a list such as "0,2". Accepts NULL.
struct gpu_grant gpu_grant_parse(const char *list);

// What the step found when it tried the node's GPU_FILES.
bool step_may_open(const struct step_info *step, const char *file);
size_t step_count_gpu_files(const struct step_info *step); // that it may open
bool step_is_denied_gpus(const struct step_info *step);

// What a batch step's script shows, or an srun's own options.
struct habits step_habits(const struct step_info *step);

// That with which its tasks start. Unknown for the extern step.
void step_environment(const struct step_info *step, struct kept_environment *environment);
