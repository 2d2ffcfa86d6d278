// SPDX-License-Identifier: GPL-2.0-or-later
// The small parent that keeps a program running for as long as the daemon that launched it.
// launcher.h is the daemon's half.
#pragma once

#include <unistd.h>

#include "common/util/base.h"

// In the supervisor, it closes when Slurm's daemon ends. In the service, when that is to stop.
#define LIFELINE STDIN_FILENO

// Returns whether the lifeline has closed, after waiting that long at most; -1 waits for ever.
bool lifeline_closed(int wait_ms);

// Closes all that was inherited but the lifeline. Exits with that advice if there is none.
void supervisor_begin(const char *advice);

// Detaches, and runs the service in a child, again whenever that dies. The service returns -1 if
// it cannot start. Once the lifeline has closed, it is kept only while `is_needed`, which may be
// NULL, says so.
void supervisor_run(int (*service)(void), bool (*is_needed)(void));
