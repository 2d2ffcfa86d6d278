// SPDX-License-Identifier: GPL-2.0-or-later
// Starts a program of jobeff's from inside one of Slurm's daemons. The program's standard input is
// a pipe, the lifeline, whose other end only that daemon holds. So the pipe closes on shutdown, on
// a reconfigure, and on kill -9. supervisor.h is the program's half.
#pragma once

#include <sys/types.h>

#include "common/util/failure.h"

// Zeroed at first.
struct launcher {
    int lifeline; // 0 if there is none
    pid_t child;  // that has yet to be reaped, or 0
    int64_t next_try_ms;
};

// Does nothing while the program holds the lifeline, and restarts it at most once in 10 seconds.
// It does not wait for the program. arguments[0] is its path.
int launcher_ensure(struct launcher *launcher, char *const *arguments, struct failure *failure);

// Waits 2 seconds at most for the program to detach.
void launcher_await(struct launcher *launcher);

void launcher_stop(struct launcher *launcher);

// Starts any program with these as its first descriptors, and with no signal blocked or ignored.
// Returns its pid, or -1 with errno set.
pid_t spawn(char *const *arguments, const int *fds, int fd_count);
