// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/supervisor.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/util/clock.h"
#include "common/util/parse.h"

#define RESTART_MS 200
#define RESTART_MAX_MS (30 * SECOND_MS)
#define STOP_MS (3 * SECOND_MS)
#define ASK_AGAIN_MS 250

// After a reconfigure these include the pipe on which the old daemon waits for the new one.
// Holding it would leave Slurm down if the new one fails.
static void close_inherited(void)
{
    DIR *listing = opendir("/proc/self/fd");
    const struct dirent *entry;
    uint32_t fd;

    while (listing && (entry = readdir(listing)))
        if (parse_uint32(entry->d_name, &fd) == 0 && fd != LIFELINE && (int)fd != dirfd(listing))
            close((int)fd);
    if (listing)
        closedir(listing);
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        if (open("/dev/null", O_WRONLY) != standard) // NOLINT(android-cloexec-open)
            exit(EXIT_FAILURE);
}

bool lifeline_closed(int wait_ms)
{
    struct pollfd lifeline = {.fd = LIFELINE, .events = POLLIN};
    return poll(&lifeline, 1, wait_ms) > 0;
}

void supervisor_begin(const char *advice)
{
    struct stat input;

    if (fstat(LIFELINE, &input) < 0 || !S_ISFIFO(input.st_mode))
        errx(2, "%s", advice);
    close_inherited();
    umask(077);
    signal(SIGPIPE, SIG_IGN);
}

// Waits until `fd`, which may be -1, closes or the deadline passes. Returns false as soon as the
// service is no longer wanted.
static bool wait_while_wanted(int fd, int64_t deadline, bool (*is_needed)(void))
{
    for (;;) {
        bool lingers = lifeline_closed(0);
        struct pollfd ends[] = {{fd, POLLIN, 0}, {lingers ? -1 : LIFELINE, POLLIN, 0}};

        if (lingers && !(is_needed && is_needed()))
            return false;
        if (ms_until(deadline) == 0)
            return true;
        poll(ends, LENGTH(ends), lingers ? ASK_AGAIN_MS : ms_until(deadline));
        if (ends[0].revents)
            return true;
    }
}

// Returns whether the child was killed from outside, which says nothing of how the next will fare.
static bool run_child(int (*service)(void), bool (*is_needed)(void))
{
    int ends[2], status = 0;

    // The child's lifeline, on which its death shows too.
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        dup3(ends[1], LIFELINE, O_CLOEXEC);
        close(ends[0]);
        close(ends[1]);
        _exit(service() == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[1]);
    if (child > 0) {
        wait_while_wanted(ends[0], INT64_MAX, is_needed);
        shutdown(ends[0], SHUT_WR);
        // A child that is stuck or stopped would keep its lock from a successor.
        poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, STOP_MS);
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
    }
    close(ends[0]);
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
}

void supervisor_run(int (*service)(void), bool (*is_needed)(void))
{
    int64_t pause_ms = RESTART_MS;

    if (fork() != 0)
        exit(EXIT_SUCCESS);
    setsid();
    do {
        int64_t started_ms = monotonic_ms();
        bool failed_at_once =
            !run_child(service, is_needed) && monotonic_ms() - started_ms < SECOND_MS;
        pause_ms = failed_at_once ? MIN(2 * pause_ms, RESTART_MAX_MS) : RESTART_MS;
    } while (wait_while_wanted(-1, monotonic_ms() + pause_ms, is_needed));
}
