// SPDX-License-Identifier: GPL-2.0-or-later
// Gives each record to jobcomp/jobeff and to jobcomp/filetxt, and times both. They take turns to be
// first, and so to find the record out of the cache.
#include <slurm/slurm_version.h>

#include "common/util/base.h"
#include "tests/bench/stopwatch.h"

EXPORT const char plugin_name[] = "stopwatch";
EXPORT const char plugin_type[] = "jobcomp/stopwatch";
EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

EXPORT int init(void);
EXPORT int fini(void);
EXPORT int jobcomp_p_set_location(char *location);
EXPORT int jobcomp_p_log_record(void *job);
EXPORT void *jobcomp_p_get_jobs(void *conditions);

static const char *const names[] = {"jobeff", "filetxt"};
static void *plugins[LENGTH(names)];

static int call(size_t plugin, const char *name, void *argument)
{
    int (*hook)(void *);

    *(void **)&hook = dlsym(plugins[plugin], name);
    return hook(argument);
}

int init(void)
{
    plugins[0] = dlopen(SLURM_PLUGINDIR "/jobcomp_jobeff.so", RTLD_LAZY);
    plugins[1] = dlopen(SLURM_PLUGINDIR "/jobcomp_filetxt.so", RTLD_LAZY);
    return call(0, "init", NULL) | call(1, "init", NULL);
}

int fini(void)
{
    return call(0, "fini", NULL) | call(1, "fini", NULL);
}

int jobcomp_p_set_location(char *location)
{
    return call(1, "jobcomp_p_set_location", location);
}

int jobcomp_p_log_record(void *job)
{
    static size_t records;

    records++;
    for (size_t i = 0; i < LENGTH(plugins); i++) {
        size_t plugin = (records + i) % LENGTH(plugins);
        int64_t start_ns = now_ns();
        call(plugin, "jobcomp_p_log_record", job);
        note_time(names[plugin], start_ns);
    }
    return 0;
}

void *jobcomp_p_get_jobs(void *conditions)
{
    (void)conditions;
    return NULL;
}
