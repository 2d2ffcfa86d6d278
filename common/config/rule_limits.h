// SPDX-License-Identifier: GPL-2.0-or-later
// The rules of advice, worst first: their names, and the limits that a site can change.
#pragma once

#include "common/util/base.h"

enum rule {
    RULE_OUT_OF_MEMORY,
    RULE_THRASHING,
    RULE_TIME_LIMIT_REACHED,
    RULE_WAITING_RANKS,
    RULE_TOO_MANY_RANKS,
    RULE_SPINNING_THREADS,
    RULE_REFERENCE_BLAS,
    RULE_FAILED_WITH_LESS,
    RULE_MEMORY_GROWTH,
    RULE_NEAR_MEMORY_LIMIT,
    RULE_IDLE_GPUS,
    RULE_BAD_BINDING,
    RULE_QUEUED_STEPS,
    RULE_MISSING_SRUN,
    RULE_IDLE_NODES,
    RULE_TOO_MANY_THREADS,
    RULE_TOO_FEW_THREADS,
    RULE_CPU_TAKEN,
    RULE_WAITING_GPUS,
    RULE_IO_WAIT,
    RULE_UNDERUSED_GPUS,
    RULE_OVERSIZED_GPUS,
    RULE_IDLE_START,
    RULE_IDLE_TAIL,
    RULE_IDLE,
    RULE_UNBALANCED_TASKS,
    RULE_SERIAL_PHASE,
    RULE_SERIAL_PROGRAM,
    RULE_TOO_MANY_CORES,
    RULE_TOO_MUCH_MEMORY,
    RULE_LONG_TIME_LIMIT,
    RULE_COUNT
};

#define THRESHOLD_MAX 10

struct rule_limits {
    bool is_off;
    double threshold;
    int64_t min_runtime_ms;
};

struct rule_setting {
    const char *name;
    double threshold;
    int64_t min_runtime_ms;
};

extern const struct rule_setting rule_defaults[RULE_COUNT];
