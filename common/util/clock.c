// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/clock.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

static struct timespec to_timespec(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / SECOND_MS, .tv_nsec = ms % SECOND_MS * 1000000};
}

int64_t wall_ms(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t monotonic_ms(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t boot_time_ms(void)
{
    return wall_ms() - monotonic_ms();
}

uint64_t boot_id(void)
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    char text[64] = "";
    uint64_t id = 0;

    for (const char *c = file ? fgets(text, sizeof text, file) : NULL; c && *c; c++)
        id = id * 31 + (uint8_t)*c;
    if (file)
        fclose(file);
    return id;
}

int ms_until(int64_t deadline)
{
    int64_t left = deadline - monotonic_ms();
    return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

bool pause_before(int64_t deadline, int64_t ms)
{
    if (ms_until(deadline) < ms)
        return false;
    struct timespec pause = to_timespec(ms);
    nanosleep(&pause, NULL);
    return true;
}

void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    struct timespec until = to_timespec(deadline);
    return pthread_cond_timedwait(cond, mutex, &until) == 0;
}
