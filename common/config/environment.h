// SPDX-License-Identifier: GPL-2.0-or-later
// The little of a job's environment that is kept: its modules, and the variables that set numbers
// of threads.
#pragma once

#include "common/util/base.h"

#define MODULES_VARIABLE "LOADEDMODULES"

// Advice knows the first THREAD_VARIABLE_COUNT of these.
#define KEPT_VARIABLE_COUNT 14
#define THREAD_VARIABLE_COUNT 4
extern const char *const thread_variables[KEPT_VARIABLE_COUNT];

// A script loads its modules after it has begun, so a step of srun tells more. A process that works
// tells most, and adds its milliseconds of CPU time.
enum { WEIGHT_OF_SCRIPT = 1, WEIGHT_OF_STEP, WEIGHT_OF_PROCESS };

// A zeroed one is unknown.
struct kept_environment {
    uint64_t weight;  // of two, the one with the higher is kept
    char program[64]; // whose it is; empty for the one with which the script began
    char modules[4 * KIB];
    char values[KEPT_VARIABLE_COUNT][24]; // empty if not set
};

// These two take NAME=VALUE.
bool environment_keeps(const char *variable);
void environment_take(struct kept_environment *environment, const char *variable);

void environment_join(struct kept_environment *into, const struct kept_environment *other);
