// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for a node's own clock, since the test cluster's nodes share one kernel. Preloaded, it
// moves the wall clock by the seconds in /run/jobeff/skew, for jobeff's code alone: Slurm's timed
// waits go by the kernel's clock, and would break.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/util/base.h"

static long skew_seconds(void)
{
    char text[16] = "";
    int fd = open("/run/jobeff/skew", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    long seconds = read(fd, text, sizeof text - 1) > 0 ? strtol(text, NULL, 10) : 0;
    close(fd);
    return seconds;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = (int)syscall(SYS_clock_gettime, clock, time);
    Dl_info caller;

    if (status == 0 && clock == CLOCK_REALTIME && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "jobeff"))
        time->tv_sec += skew_seconds();
    return status;
}
