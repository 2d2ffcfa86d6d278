// SPDX-License-Identifier: GPL-2.0-or-later
// For a plugin that loads real ones, and times each call that it passes on.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void note_time(const char *what, int64_t start_ns)
{
    long long ns = now_ns() - start_ns;
    int fd = open("/run/stopwatch", O_WRONLY | O_APPEND | O_CLOEXEC);

    if (fd >= 0) {
        dprintf(fd, "%s %lld\n", what, ns);
        close(fd);
    }
}
