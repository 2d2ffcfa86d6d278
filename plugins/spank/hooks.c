// SPDX-License-Identifier: GPL-2.0-or-later
// spank_jobeff.so: what Slurm calls. Every hook returns success whatever happens, because a failing
// one can drain the node.
// Slurm looks up what its header declares. All else in the plugin is hidden.
#pragma GCC visibility push(default)
#include <slurm/spank.h>
SPANK_PLUGIN(jobeff, 1)
#pragma GCC visibility pop

#include "plugins/spank/hint.h"
#include "plugins/spank/options.h"
#include "plugins/spank/sampler.h"
#include "plugins/spank/slurmd.h"
#include "plugins/spank/submission.h"

static struct step step;
static bool is_sampling; // only ever in slurmstepd

// If plugstack.conf lists the plugin twice, Slurm calls each hook twice in a row. These two tell
// the second call, which must do nothing.
static bool is_repeated(bool *was_called)
{
    bool is_second = *was_called;

    *was_called = true;
    return is_second;
}

// The extern step has no task to ask about, and the sampler takes no more than its one.
static bool is_repeated_for_task(spank_t spank, pid_t *latest)
{
    pid_t before = *latest;

    return step.facts.step_id != STEP_EXTERN &&
           spank_get_item(spank, S_TASK_PID, latest) == ESPANK_SUCCESS && *latest == before;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    options_register(spank);
    if (spank_context() == S_CTX_SLURMD)
        slurmd_start_agent(argc, argv);
    return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    static bool was_called;
    struct failure failure;

    if (spank_context() == S_CTX_ALLOCATOR || spank_context() == S_CTX_LOCAL)
        submission_note();
    if (spank_context() != S_CTX_REMOTE || is_repeated(&was_called))
        return ESPANK_SUCCESS;
    is_sampling = step_describe(spank, &step, argc, argv, &failure) == 0 &&
                  sampler_start(&step, &failure) == 0;
    // slurm_error would go into the user's output.
    if (!is_sampling)
        slurm_info("jobeff: %s", failure.text);
    return ESPANK_SUCCESS;
}

// In the task's process, as the user, just before exec.
int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    static bool was_called;

    (void)argc;
    (void)argv;
    if (is_sampling && step.facts.step_id == STEP_BATCH && !is_repeated(&was_called))
        step_send_launch(spank, &step);
    return ESPANK_SUCCESS;
}

// With contain_spank this and task_exit run in a clone that shares only memory with slurmstepd.
// So they open nothing and start nothing: they wake the thread that init_post_opt left parked.
int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv)
{
    static pid_t pid;

    (void)argc;
    (void)argv;
    if (!is_repeated_for_task(spank, &pid))
        sampler_task_forked(pid);
    return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
    static pid_t pid;
    int wait_status = 0;

    (void)argc;
    (void)argv;
    spank_get_item(spank, S_TASK_EXIT_STATUS, &wait_status);
    if (!is_repeated_for_task(spank, &pid))
        sampler_task_ended(wait_status);
    return ESPANK_SUCCESS;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
    static bool was_called;

    (void)argc;
    (void)argv;
    if (is_repeated(&was_called))
        return ESPANK_SUCCESS;
    hint_end_session();
    sampler_finish();
    if (spank_context() == S_CTX_REMOTE && step.facts.step_id == STEP_EXTERN)
        slurmd_close_job_from_within(spank);
    return ESPANK_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
    static bool was_called;

    if (!is_repeated(&was_called))
        slurmd_close_job(spank, argc, argv);
    return ESPANK_SUCCESS;
}
