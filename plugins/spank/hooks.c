// SPDX-License-Identifier: GPL-2.0-or-later
// spank_jobeff.so: what Slurm calls. Every hook returns success whatever happens, because a failing
// one can drain the node. The work is done on threads that the hooks wait for with a deadline.
// Slurm looks up what its header declares. All else in the plugin is hidden.
#pragma GCC visibility push(default)
#include <slurm/spank.h>
SPANK_PLUGIN(jobeff, 1)
#pragma GCC visibility pop

#include <stdlib.h>

#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/epilog.h"
#include "plugins/spank/ledger/file.h"
#include "plugins/spank/log.h"
#include "plugins/spank/options.h"
#include "plugins/spank/sampler.h"

// NULL outside slurmstepd, and if the step cannot be sampled.
static struct sampler *sampler;
static struct step step;

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    options_register(spank);
    if (spank_context() == S_CTX_SLURMD) {
        struct settings settings;
        options_load_settings(&settings, argc, argv, log_error);
        ledger_dir_begin_watching(LEDGER_DIR);
    }
    return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    char partition[256] = "";
    struct failure failure;

    if (spank_context() != S_CTX_REMOTE)
        return ESPANK_SUCCESS;
    options_load_settings(&step.settings, argc, argv, log_quietly);
    options_apply(spank, &step.settings);
    spank_getenv(spank, "SLURM_JOB_PARTITION", partition, sizeof partition);
    if (step_describe(spank, &step, &failure) < 0 ||
        (sampling_policy_allows(&step, step.id == STEP_EXTERN ? NULL : partition) &&
         !(sampler = sampler_create(&step, &failure))))
        log_quietly(failure.text);
    return ESPANK_SUCCESS;
}

// In the task's process, as the user, just before exec.
int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    if (sampler && step.id == STEP_BATCH)
        step_hand_back_launch(spank, &step);
    return ESPANK_SUCCESS;
}

// With contain_spank this and task_exit run in a clone that shares only memory with slurmstepd.
// So they open nothing and start nothing: they wake the thread that init_post_opt left parked.
int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv)
{
    pid_t pid = 0;
    uint32_t id = 0;

    (void)argc;
    (void)argv;
    if (!sampler)
        return ESPANK_SUCCESS;
    if (step.id != STEP_EXTERN) {
        spank_get_item(spank, S_TASK_PID, &pid);
        spank_get_item(spank, S_TASK_GLOBAL_ID, &id);
    }
    sampler_task_forked(sampler, id, pid);
    return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
    int wait_status = 0;

    (void)argc;
    (void)argv;
    if (sampler) {
        spank_get_item(spank, S_TASK_EXIT_STATUS, &wait_status);
        sampler_task_ended(sampler, wait_status);
    }
    return ESPANK_SUCCESS;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
    (void)spank;
    (void)argc;
    (void)argv;
    if (sampler)
        sampler_finish(sampler);
    return ESPANK_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
    static struct step job; // the epilog's thread may outlive this call
    struct failure failure;

    options_load_settings(&job.settings, argc, argv, log_quietly);
    job.gpus = step_parse_gpus(getenv("SLURM_JOB_GPUS"));
    if (step_identify(spank, &job, &failure) < 0)
        log_quietly(failure.text);
    else
        epilog_run(&job);
    return ESPANK_SUCCESS;
}
