// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/step.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/slurm_conf.h"
#include "common/util/cpu_list.h"
#include "plugins/spank/agent/environment_record.h"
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
    snprintf(step->slurm_conf, sizeof step->slurm_conf, "%s", slurm_conf_path());
    return 0;
}

// The program's name without its arguments, which can hold secrets.
static void name_step(spank_t spank, struct step *step)
{
    const char *name = step_label(step->id);
    char **argv = NULL;
    int argc = 0;

    if (!name && spank_get_item(spank, S_JOB_ARGV, &argc, &argv) == ESPANK_SUCCESS && argc > 0) {
        name = basename(argv[0]);
        // A name that does not fit could not be compared with the job's.
        if (spank_getenv(spank, "SLURM_JOB_NAME", step->given_name, sizeof step->given_name) !=
            ESPANK_SUCCESS)
            step->given_name[0] = '\0';
    }
    snprintf(step->program, sizeof step->program, "%s", name ? name : "");
}

struct gpu_grant step_parse_gpus(const char *list)
{
    struct gpu_grant grant = {0};
    cpu_set_t set;

    cpu_list_parse(list ? list : "", &set);
    for (uint32_t index = 0; index < CPU_SETSIZE && grant.count < LEDGER_GPUS; index++)
        if (CPU_ISSET(index, &set))
            grant.indexes[grant.count++] = index;
    return grant;
}

static bool has_env(spank_t spank, const char *name, char *value, int size)
{
    return spank_getenv(spank, name, value, size) == ESPANK_SUCCESS;
}

// Slurm sets or unsets SLURM_GPUS_ON_NODE for each step. The lists may be left from the step that
// launched this one, on another node.
static void find_gpus(spank_t spank, struct step *step)
{
    int64_t count = env_number(spank, "SLURM_GPUS_ON_NODE");
    bool is_whole_job = step_label(step->id) != NULL;
    char text[1024];

    if (step->id == STEP_EXTERN)
        return;
    if (count > 0 && ((!is_whole_job && has_env(spank, "SLURM_STEP_GPUS", text, sizeof text)) ||
                      has_env(spank, "SLURM_JOB_GPUS", text, sizeof text)))
        step->gpus = step_parse_gpus(text);

    bool has_device = has_env(spank, "CUDA_VISIBLE_DEVICES", text, sizeof text);
    if (env_number(spank, "SLURM_SHARDS_ON_NODE") > 0 ||
        (count <= 0 && has_device && env_number(spank, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") > 0))
        step->gpu_refusal = "they are shared with other jobs";
    else if (count > 0 && has_device && strstr(text, "MIG-"))
        step->gpu_refusal = "NVML has no figures for MIG slices";
    else if (count > LEDGER_GPUS)
        step->gpu_refusal = "the job has over 16 on one node";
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
    find_gpus(spank, step);

    char *cores = NULL;
    if (spank_get_item(spank, S_JOB_ALLOC_CORES, &cores) == ESPANK_SUCCESS && cores)
        step->core_count = cpu_list_parse(cores, &(cpu_set_t){0});

    step->inherited_restart_count = env_number(spank, "SLURM_RESTART_COUNT");
    step->run_hint = (uint64_t)step->inherited_restart_count << 32 ^
                     (uint64_t)env_number(spank, "SLURM_JOB_START_TIME");
    if (step->id == STEP_BATCH || (step->id != STEP_EXTERN && node_index == 0))
        step->environment_record = environment_record_read(spank, step);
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
