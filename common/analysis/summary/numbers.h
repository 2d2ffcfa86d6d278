// SPDX-License-Identifier: GPL-2.0-or-later
// Arithmetic on figures, of which any may be unknown.
#pragma once

#include <math.h>
#include <sys/wait.h>

#include "common/wire/values.h"

// A shell exits with this plus the signal that ended its last command.
#define SHELL_SIGNAL_BASE 128

static inline double to_seconds(int64_t ms)
{
    return (double)ms / 1000;
}

// A time within a report, in whole Unix seconds.
static inline double report_time(const Report *report, int64_t ms)
{
    return floor(to_seconds(report->start_ms + ms));
}

// Adds two figures, of which either may be unknown.
static inline double add_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static inline double time_limit_used(double elapsed_seconds, double limit_seconds)
{
    return limit_seconds > 0 ? elapsed_seconds / limit_seconds : NAN;
}

// Until Slurm's record comes, the limit is the one at launch. A run that has outlasted it has been
// given another.
static inline double limit_if_in_force(double elapsed_seconds, double launch_limit_seconds)
{
    return elapsed_seconds > launch_limit_seconds ? NAN : launch_limit_seconds;
}

// Never negative, though a job that is not confined can use more CPU time than it was allocated.
static inline double cpu_unused(double measured_seconds, double used_seconds)
{
    return used_seconds > measured_seconds ? 0 : measured_seconds - used_seconds;
}

static inline double average_hertz(const struct values *totals)
{
    double cpu_seconds = values_shown(totals, METRIC_CPU);
    // Whole megacycles are too coarse for less.
    return cpu_seconds >= 0.1 ? 1e6 * values_shown(totals, METRIC_CPU_MEGACYCLES) / cpu_seconds
                              : NAN;
}

// The signal that ended a process, or the last command of a shell. 0 if none did.
static inline int ending_signal(double exit_code, double signal)
{
    return signal > 0                      ? (int)signal
           : exit_code > SHELL_SIGNAL_BASE ? (int)exit_code - SHELL_SIGNAL_BASE
                                           : 0;
}

static inline void split_wait_status(const int32_t *status, double *exit_code, double *signal)
{
    *exit_code = !status ? NAN : WIFEXITED(*status) ? (double)WEXITSTATUS(*status) : 0;
    *signal = !status ? NAN : WIFSIGNALED(*status) ? (double)WTERMSIG(*status) : 0;
}
