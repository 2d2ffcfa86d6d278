// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in plugstack.conf in jobeff's place, and times its loading and its hooks.
#pragma GCC visibility push(default)
#include <slurm/spank.h>
SPANK_PLUGIN(stopwatch, 1)
#pragma GCC visibility pop

#include "tests/bench/stopwatch.h"

static int pass_on(const char *name, spank_t spank, int argc, char **argv)
{
    static void *jobeff;
    int64_t start_ns = now_ns();
    spank_f *hook;

    if (!jobeff) {
        jobeff = dlopen(SLURM_PLUGINDIR "/spank_jobeff.so", RTLD_LAZY);
        note_time("loading", start_ns);
    }
    *(void **)&hook = dlsym(jobeff, name);
    start_ns = now_ns();
    int status = hook(spank, argc, argv);
    note_time(name, start_ns);
    return status;
}

#define TIMED(hook)                                                                                \
    int hook(spank_t spank, int argc, char **argv)                                                 \
    {                                                                                              \
        return pass_on(#hook, spank, argc, argv);                                                  \
    }

TIMED(slurm_spank_init)
TIMED(slurm_spank_init_post_opt)
TIMED(slurm_spank_task_init)
TIMED(slurm_spank_task_post_fork)
TIMED(slurm_spank_task_exit)
TIMED(slurm_spank_exit)
TIMED(slurm_spank_job_epilog)
