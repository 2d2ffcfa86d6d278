// SPDX-License-Identifier: GPL-2.0-or-later
// jobcomp_jobeff.so. Inside slurmctld it has no thread and no socket: it writes each record to a
// spool, and starts the collector, which does the rest.
//
// Slurm looks up only the hooks of its own release, so one file serves every jobcomp interface.
// Every hook returns success, since slurmctld dies at start on anything else.
#include <errno.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h> // the one public header that declares Slurm's logging
#include <stdio.h>
#include <string.h>

#include "common/link/spool.h"
#include "common/settings.h"
#include "plugins/jobcomp/launcher.h"
#include "plugins/jobcomp/record.h"
#include "plugins/jobcomp/release.h"

EXPORT const char plugin_name[] = "jobeff job completion plugin";
EXPORT const char plugin_type[] = "jobcomp/jobeff";

EXPORT int init(void);
EXPORT int fini(void);
EXPORT int jobcomp_p_set_location(void); // 22.05 also passes JobCompLoc, which is not used
EXPORT int jobcomp_p_log_record(void *job);
EXPORT int jobcomp_p_record_job_start(void *job, uint32_t event);
EXPORT int jobcomp_p_record_job_end(void *job, uint32_t event);
EXPORT void *jobcomp_p_get_jobs(void *conditions);

// Slurm calls one hook at a time.
static bool in_controller, records_are_readable;
static char spool_dir[PATH_MAX];

static void complain(const char *message)
{
    slurm_error("jobeff: %s", message);
}

static void keep_collector_running(void)
{
    struct failure failure;
    if (launcher_ensure(&failure) < 0)
        complain(failure.text);
}

int init(void)
{
    struct failure failure;

    // sacct -c loads this plugin too, as any user.
    in_controller = strcmp(program_invocation_short_name, "slurmctld") == 0;
    if (!in_controller)
        return SLURM_SUCCESS;

    struct settings settings;
    settings_load(&settings, NULL, complain);
    settings_beside_store(&settings, CONTROLLER_SPOOL_NAME, spool_dir);

    records_are_readable = release_check(&failure) == 0;
    if (!records_are_readable)
        complain(failure.text);
    keep_collector_running();
    return SLURM_SUCCESS;
}

int fini(void)
{
    launcher_stop();
    return SLURM_SUCCESS;
}

int jobcomp_p_set_location(void)
{
    return SLURM_SUCCESS;
}

// The scheduler waits while this runs.
int jobcomp_p_log_record(void *job)
{
    if (!in_controller)
        return SLURM_SUCCESS;
    keep_collector_running();
    if (!records_are_readable)
        return SLURM_SUCCESS;

    struct arena arena = {0};
    struct failure failure;
    Record *record = record_copy(&arena, job);
    Request request = REQUEST__INIT;

    request.records = &record;
    request.n_records = 1;
    if (!record)
        complain("no memory to copy a job's record");
    else if (spool_put(spool_dir, &request, SURVIVES_PROCESS, &failure) < 0)
        slurm_error(
            "jobeff: the record of job %u is lost: %s; SlurmUser must own the store's folder",
            record->job_id, failure.text);
    arena_free(&arena);
    return SLURM_SUCCESS;
}

int jobcomp_p_record_job_start(void *job, uint32_t event)
{
    (void)job;
    (void)event;
    return SLURM_SUCCESS;
}

int jobcomp_p_record_job_end(void *job, uint32_t event)
{
    (void)event;
    return jobcomp_p_log_record(job);
}

void *jobcomp_p_get_jobs(void *conditions)
{
    (void)conditions;
    return NULL;
}
