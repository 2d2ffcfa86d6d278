// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/hint.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/util/parse.h"

// A submission is promised 200 ms at most.
#define SUBMISSION_WAIT_MS 170
#define SESSION_WAIT_MS 600

// No rule speaks of a shorter one.
#define SESSION_MIN_MS (10 * SECOND_MS)

static int64_t session_start_ms;
static uint32_t outer_job;

static bool is_wanted(void)
{
    const char *choice = getenv("JOBEFF_HINTS");

    return isatty(STDERR_FILENO) && !(choice && is_one_of(choice, "off no false 0"));
}

// `job` may be NULL.
static void ask(char *job, int64_t wait_ms)
{
    char program[] = BINDIR "/jobeff-query", option[] = "--hint", line[KIB];
    int64_t deadline = monotonic_ms() + wait_ms;
    int words = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC), said[2] = {-1, -1};
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    pid_t child =
        words < 0 || nowhere < 0 || pipe2(said, O_CLOEXEC) < 0
            ? -1
            : spawn((char *[]){program, option, job, NULL}, (int[]){words, said[1], nowhere}, 3);

    close(said[1]);
    if (child > 0) {
        ssize_t size = poll(&(struct pollfd){said[0], POLLIN, 0}, 1, ms_until(deadline)) > 0
                           ? read(said[0], line, sizeof line)
                           : 0;
        if (size > 0 && line[size - 1] == '\n')
            dprintf(STDERR_FILENO, "jobeff: %.*s", (int)size, line);
        // It may hang with the user's home, and is then left for init to collect.
        kill(child, SIGKILL);
        waitpid(child, NULL, WNOHANG);
    }
    close(said[0]);
    close(words);
    close(nowhere);
}

void hint_before_submission(void)
{
    if (is_wanted())
        ask(NULL, SUBMISSION_WAIT_MS);
}

// 0 outside a job. salloc and srun set the variable for themselves too.
static uint32_t current_job(void)
{
    const char *text = getenv("SLURM_JOB_ID");
    uint32_t id;

    return text && parse_uint32(text, &id) == 0 ? id : 0;
}

void hint_begin_session(void)
{
    session_start_ms = monotonic_ms();
    outer_job = current_job();
}

void hint_end_session(void)
{
    char job[16];

    if (session_start_ms == 0 || monotonic_ms() - session_start_ms < SESSION_MIN_MS ||
        current_job() == outer_job || !is_wanted())
        return;
    snprintf(job, sizeof job, "%u", current_job());
    ask(job, SESSION_WAIT_MS);
}
