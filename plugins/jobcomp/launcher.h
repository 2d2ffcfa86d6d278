// SPDX-License-Identifier: GPL-2.0-or-later
// Starts the collector. Its standard input is a pipe, the lifeline, whose other end only slurmctld
// holds. The collector ends when that closes: on shutdown, on a reconfigure, and on kill -9.
#pragma once

#include "common/util/failure.h"

// Does nothing while the collector holds the lifeline, and restarts it at most once in 10 seconds.
int launcher_ensure(struct failure *failure);

void launcher_stop(void);
