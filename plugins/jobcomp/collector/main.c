// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/util/clock.h"
#include "common/util/parse.h"
#include "plugins/jobcomp/collector/collector.h"

#define RESTART_MS 200
#define RESTART_MAX_MS (30 * SECOND_MS)
#define STOP_MS (3 * SECOND_MS)

// After a reconfigure these include the pipe on which the old slurmctld waits for the new one.
// Holding it would leave the controller down if the new one fails.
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

// Runs the service in a child until that dies or the lifeline closes. Returns whether it was
// killed from outside, which says nothing of how the next will fare.
static bool run_child(void)
{
    int alive[2], status = 0;
    if (pipe2(alive, O_CLOEXEC) < 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        _exit(service_run() == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    close(alive[1]);

    if (child > 0) {
        struct pollfd ends[] = {{alive[0], POLLIN, 0}, {LIFELINE, POLLIN, 0}};
        while (poll(ends, LENGTH(ends), -1) < 0 && errno == EINTR)
            continue;
        // A child that is stuck or stopped would keep the lock from its successor.
        poll(ends, 1, STOP_MS);
        kill(child, SIGKILL);
        waitpid(child, &status, 0);
    }
    close(alive[0]);
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
}

int main(void)
{
    struct stat input;

    if (fstat(LIFELINE, &input) < 0 || !S_ISFIFO(input.st_mode)) {
        fputs("jobeff-collector is started by slurmctld: set JobCompType=jobcomp/jobeff\n", stderr);
        return 2;
    }
    close_inherited();
    if (fork() != 0)
        return EXIT_SUCCESS;
    setsid();
    umask(077);
    signal(SIGPIPE, SIG_IGN);

    int64_t pause_ms = RESTART_MS;
    do {
        int64_t started_ms = monotonic_ms();
        bool failed_at_once = !run_child() && monotonic_ms() - started_ms < SECOND_MS;
        pause_ms = failed_at_once ? MIN(2 * pause_ms, RESTART_MAX_MS) : RESTART_MS;
    } while (!lifeline_closed((int)pause_ms));
    service_hand_over();
    return EXIT_SUCCESS;
}
