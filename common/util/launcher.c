// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/clock.h"

#define RETRY_MS (10 * SECOND_MS)
#define DETACH_MS (2 * SECOND_MS)

pid_t spawn(char *const *arguments, const int *fds, int fd_count)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    pid_t pid = -1;
    int status = 0;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    for (int fd = 0; status == 0 && fd < fd_count; fd++)
        status = posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    if (status == 0)
        status = posix_spawn(&pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = status;
    return status == 0 ? pid : -1;
}

// After a reconfigure fds 0 to 2 may be free, and the daemon may later put something else there.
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

static bool is_held(const struct launcher *launcher)
{
    struct pollfd end = {.fd = launcher->lifeline};
    return launcher->lifeline && poll(&end, 1, 0) <= 0;
}

// Slurm's daemons may reap no child, so the one that is spawned forks and exits at once.
static bool reap(struct launcher *launcher)
{
    if (launcher->child > 0 && waitpid(launcher->child, NULL, WNOHANG) != 0)
        launcher->child = 0;
    return launcher->child <= 0;
}

int launcher_ensure(struct launcher *launcher, char *const *arguments, struct failure *failure)
{
    int ends[2];

    reap(launcher);
    if (is_held(launcher) || monotonic_ms() < launcher->next_try_ms)
        return 0;
    bool is_restart = launcher->lifeline;
    launcher_stop(launcher);
    launcher->next_try_ms = is_restart ? monotonic_ms() + RETRY_MS : 0;
    if (open_pipe(ends) < 0)
        return FAIL(failure, "cannot start %s: %m", arguments[0]);

    launcher->lifeline = ends[1];
    launcher->child = spawn(arguments, ends, 1);
    int status = launcher->child < 0 ? FAIL(failure, "cannot start %s: %m", arguments[0]) : 0;
    close(ends[0]);
    return status;
}

void launcher_await(struct launcher *launcher)
{
    int64_t deadline = monotonic_ms() + DETACH_MS;

    while (!reap(launcher) && pause_before(deadline, 2))
        continue;
}

void launcher_stop(struct launcher *launcher)
{
    if (launcher->lifeline)
        close(launcher->lifeline);
    launcher->lifeline = 0;
    launcher->next_try_ms = 0;
}
