// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/slurmd.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/util/random.h"
#include "plugins/spank/ledger/folder.h"

#define ARGUMENTS_MAX 16
#define ROOT_WAIT_MS (2 * SECOND_MS)
#define ROOT_RETRY_MS 10

// `slurmd` is 0 if this process is slurmd, and so keeps the lifeline.
static void start_agent(pid_t slurmd, int argc, char **argv)
{
    static struct launcher launcher;
    char program[] = LIBEXECDIR "/jobeff-agent", pid[16];
    char *arguments[2 + ARGUMENTS_MAX + 1] = {program, pid};
    struct failure failure;

    snprintf(pid, sizeof pid, "%d", slurmd);
    for (int i = 0; i < MIN(argc, ARGUMENTS_MAX); i++)
        arguments[2 + i] = argv[i];
    if (launcher_ensure(&launcher, arguments, &failure) < 0)
        slurm_error("jobeff: no job is measured: %s", failure.text);
    launcher_await(&launcher);
}

void slurmd_start_agent(int argc, char **argv)
{
    start_agent(0, argc, argv);
}

static void copy_variable(spank_t spank, const char *name, char *text, size_t size)
{
    const char *value = getenv(name);

    snprintf(text, size, "%s", value ? value : "");
    if (!value && spank_context() == S_CTX_REMOTE)
        spank_getenv(spank, name, text, (int)size);
}

// While an extern step ends, another thread of Slurm 24.11 becomes the user for a moment, to clean
// up after X11. That holds for the whole process.
static bool waits_for_root(int64_t deadline)
{
    return errno == EACCES && pause_before(deadline, ROOT_RETRY_MS);
}

// Returns false if no agent could be told.
static bool close_job(spank_t spank)
{
    const uint32_t request = AGENT_CLOSED;
    struct epilog_note note = {.id = random_id(), .monotonic_ms = monotonic_ms()};

    copy_variable(spank, "SLURMD_NODENAME", note.node, sizeof note.node);
    copy_variable(spank, "SLURM_JOB_PARTITION", note.partition, sizeof note.partition);
    copy_variable(spank, "SLURM_JOB_GPUS", note.gpus, sizeof note.gpus);
    if (!*note.node || spank_get_item(spank, S_JOB_ID, &note.job_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &note.uid) != ESPANK_SUCCESS) {
        slurm_info("jobeff: Slurm does not tell the epilog its job or node");
        return true;
    }
    int64_t deadline = monotonic_ms() + ROOT_WAIT_MS;
    int status, agent;
    do
        status = job_files_close(&(struct job_files){RUN_DIR, note.node, note.job_id}, &note);
    while (status < 0 && waits_for_root(deadline));
    if (status < 0)
        slurm_info("jobeff: cannot close job %u in " RUN_DIR ": %m", note.job_id);

    do
        agent = agent_connect(0);
    while (agent < 0 && waits_for_root(deadline));
    if (agent >= 0) {
        send(agent, &request, sizeof request, MSG_NOSIGNAL);
        close(agent);
    }
    return agent >= 0;
}

void slurmd_close_job(spank_t spank, int argc, char **argv)
{
    // An agent that is only starting looks for the folder by itself.
    if (!close_job(spank) && !agent_is_running())
        start_agent(getppid(), argc, argv);
}

// No agent is started from here, as it would live in the job's cgroup.
void slurmd_close_job_from_within(spank_t spank)
{
#ifdef PROLOG_FLAG_RUN_IN_JOB
    extern slurm_conf_t slurm_conf __attribute__((weak, visibility("default")));

    if (&slurm_conf && slurm_conf.prolog_flags & PROLOG_FLAG_RUN_IN_JOB)
        close_job(spank);
#else
    (void)spank;
#endif
}
