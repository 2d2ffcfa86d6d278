// SPDX-License-Identifier: GPL-2.0-or-later
// jobcomp_jobeff.so. Inside slurmctld it has no thread and no socket: it writes each ended job to a
// spool, and starts the collector, which does the rest.
//
// Slurm looks up only the hooks of its own release, so one file serves every jobcomp interface.
// The hooks that slurmctld calls at its start return success, since it dies on anything else.
#include <errno.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h> // the one public header that declares Slurm's logging
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/wire/spool.h"
#include "plugins/jobcomp/chain.h"
#include "plugins/jobcomp/snapshot.h"

EXPORT const char plugin_name[] = "jobeff job completion plugin";
EXPORT const char plugin_type[] = "jobcomp/jobeff";

EXPORT int init(void);
EXPORT int fini(void);
EXPORT int jobcomp_p_set_location(char *location); // only 22.05 passes it, and only it reads it
EXPORT int jobcomp_p_log_record(void *job);
EXPORT int jobcomp_p_record_job_start(void *job, uint32_t event);
EXPORT int jobcomp_p_record_job_end(void *job, uint32_t event);
EXPORT void *jobcomp_p_get_jobs(void *conditions);

// Slurm calls one hook at a time.
static bool in_controller, records_are_readable;
static struct spool spool;
static struct launcher launcher;
static int64_t next_remark_ms;

static void complain(const char *message)
{
    slurm_error("jobeff: %s", message);
}

static void keep_collector_running(void)
{
    char *const arguments[] = {(char[]){LIBEXECDIR "/jobeff-collector"}, NULL};
    struct failure failure;

    if (launcher_ensure(&launcher, arguments, &failure) < 0)
        complain(failure.text);
}

int init(void)
{
    struct failure failure;

    if (chain_load(&failure) < 0)
        complain(failure.text);
    // sacct -c loads this plugin too, as any user.
    in_controller = strcmp(program_invocation_short_name, "slurmctld") == 0;
    if (!in_controller)
        return SLURM_SUCCESS;

    spool = controller_spool(geteuid());
    records_are_readable = snapshot_prepare(&failure) == 0;
    if (!records_are_readable)
        complain(failure.text);
    keep_collector_running();
    launcher_await(&launcher);
    return SLURM_SUCCESS;
}

int fini(void)
{
    launcher_stop(&launcher);
    chain_unload();
    return SLURM_SUCCESS;
}

int jobcomp_p_set_location(char *location)
{
    if (CHAIN(jobcomp_p_set_location, SLURM_SUCCESS, location) != SLURM_SUCCESS)
        complain("also_jobcomp: that plugin cannot use its location");
    return SLURM_SUCCESS;
}

// The scheduler waits while this runs.
static void spool_record(void *job)
{
    struct failure failure;
    int status = snapshot_spool(job, &spool, &failure);

    if (status < 0) {
        slurm_error("jobeff: the record of a job is lost: %s", failure.text);
    } else if (status > 0 && ms_until(next_remark_ms) == 0) {
        complain(failure.text);
        next_remark_ms = monotonic_ms() + MINUTE_MS;
    }
}

static void take_record(void *job)
{
    if (in_controller)
        keep_collector_running();
    if (in_controller && records_are_readable)
        spool_record(job);
}

int jobcomp_p_log_record(void *job)
{
    take_record(job);
    return CHAIN(jobcomp_p_log_record, SLURM_SUCCESS, job);
}

int jobcomp_p_record_job_start(void *job, uint32_t event)
{
    return CHAIN(jobcomp_p_record_job_start, SLURM_SUCCESS, job, event);
}

int jobcomp_p_record_job_end(void *job, uint32_t event)
{
    take_record(job);
    return CHAIN(jobcomp_p_record_job_end, SLURM_SUCCESS, job, event);
}

void *jobcomp_p_get_jobs(void *conditions)
{
    return CHAIN(jobcomp_p_get_jobs, NULL, conditions);
}
