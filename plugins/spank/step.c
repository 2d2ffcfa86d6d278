// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/step.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/site.h"
#include "plugins/spank/claim.h"
#include "plugins/spank/launch.h"

// Slurm gives a job without a time limit an end time a year ahead.
#define UNLIMITED_SECONDS (INT64_C(365) * 24 * 3600)

int step_identify(spank_t spank, struct step *step, struct failure *failure)
{
    // From this process's environment, which is Slurm's. The job's own is the user's to choose.
    const char *node = getenv("SLURMD_NODENAME");

    if (!node || spank_get_item(spank, S_JOB_ID, &step->job_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &step->uid) != ESPANK_SUCCESS)
        return FAIL(failure, "Slurm does not tell the job's id, owner or node; it is not measured");
    snprintf(step->node, sizeof step->node, "%s", node);
    snprintf(step->slurm_conf, sizeof step->slurm_conf, "%s", site_conf_path());
    return 0;
}

// The program's name without its arguments, which can hold secrets.
static void name_step(spank_t spank, struct step *step)
{
    const char *name = step_label(step->id);
    char **argv = NULL;
    int argc = 0;

    if (!name && spank_get_item(spank, S_JOB_ARGV, &argc, &argv) == ESPANK_SUCCESS && argc > 0)
        name = basename(argv[0]);
    snprintf(step->name, sizeof step->name, "%s", name ? name : "");
}

int step_describe(spank_t spank, struct step *step, struct failure *failure)
{
    uint32_t node_index = 0;

    if (step_identify(spank, step, failure) < 0)
        return -1;
    if (spank_get_item(spank, S_JOB_STEPID, &step->id) != ESPANK_SUCCESS)
        return FAIL(failure, "Slurm does not tell the step's id; it is not measured");
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &step->task_count);
    spank_get_item(spank, S_JOB_ALLOC_MEM, &step->memory_mib);
    spank_get_item(spank, S_JOB_NODEID, &node_index);
    // The extern step has one post_fork call, and no task.
    step->task_count = step->id == STEP_EXTERN ? 1 : MAX(step->task_count, 1);
    name_step(spank, step);

    step->inherited_restart_count = env_number(spank, "SLURM_RESTART_COUNT");
    step->run_hint = (uint64_t)step->inherited_restart_count << 32 ^
                     (uint64_t)env_number(spank, "SLURM_JOB_START_TIME");
    if (step->id == STEP_BATCH || (step->id != STEP_EXTERN && node_index == 0))
        step->claim = claim_from_environment(spank, step);
    if (step->id == STEP_BATCH && launch_open(step->launch_sockets) < 0)
        return FAIL(failure, "cannot make a socket pair: %m");
    return 0;
}

void step_hand_back_launch(spank_t spank, const struct step *step)
{
    int64_t start = env_number(spank, "SLURM_JOB_START_TIME");
    int64_t end = env_number(spank, "SLURM_JOB_END_TIME");
    int64_t restarts = env_number(spank, "SLURM_RESTART_COUNT");
    struct launch launch = {.time_limit_seconds = -1, .restart_count = MAX(restarts, 0)};

    if (start > 0 && end > start)
        launch.time_limit_seconds = end - start >= UNLIMITED_SECONDS ? 0 : end - start;
    // A count that was there before Slurm set any may be that of the job which submitted this one.
    if (restarts >= 0 && restarts == step->inherited_restart_count)
        launch.restart_count = -1;
    launch_send(step->launch_sockets, &launch, step->settings.summary);
}
