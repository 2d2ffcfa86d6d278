// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/clock.h"

#define COLLECTOR LIBEXECDIR "/jobeff-collector"
#define RETRY_MS (10 * SECOND_MS)
#define DETACH_MS (2 * SECOND_MS)

static int lifeline = -1;
static int64_t next_try_ms;

static int spawn(int input, pid_t *pid)
{
    char *const arguments[] = {(char[]){COLLECTOR}, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int status = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (status == 0)
        status = posix_spawn(pid, COLLECTOR, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = status;
    return status == 0 ? 0 : -1;
}

// After a reconfigure fds 0 to 2 may be free, and slurmctld may later put something else there.
static int open_pipe(int ends[2])
{
    int first[2];
    if (pipe2(first, O_CLOEXEC) < 0)
        return -1;
    for (int i = 0; i < 2; i++) {
        ends[i] = fcntl(first[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(first[i]);
    }
    if (ends[0] >= 0 && ends[1] >= 0)
        return 0;
    close(MAX(ends[0], ends[1]));
    return -1;
}

static bool is_held(void)
{
    struct pollfd end = {.fd = lifeline};
    return lifeline >= 0 && poll(&end, 1, 0) <= 0;
}

int launcher_ensure(struct failure *failure)
{
    int ends[2];
    pid_t pid;

    if (is_held() || monotonic_ms() < next_try_ms)
        return 0;
    bool is_restart = lifeline >= 0;
    launcher_stop();
    next_try_ms = is_restart ? monotonic_ms() + RETRY_MS : 0;
    if (open_pipe(ends) < 0)
        return FAIL(failure, "cannot start the collector: %m");

    lifeline = ends[1];
    int status = spawn(ends[0], &pid) < 0 ? FAIL(failure, "cannot start " COLLECTOR ": %m") : 0;
    close(ends[0]);
    // slurmctld reaps no child, so this one forks and exits at once.
    int64_t deadline = monotonic_ms() + DETACH_MS;
    while (status == 0 && waitpid(pid, NULL, WNOHANG) == 0 && pause_before(deadline, 2))
        continue;
    return status;
}

void launcher_stop(void)
{
    if (lifeline >= 0)
        close(lifeline);
    lifeline = -1;
    next_try_ms = 0;
}
