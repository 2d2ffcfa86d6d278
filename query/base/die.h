// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's exit statuses. Where it cannot go on, it says why and exits.
#pragma once

#include "common/util/buffer.h"

enum exit_status { EXIT_FOUND, EXIT_NO_SUCH_JOB, EXIT_USAGE, EXIT_UNREACHABLE };

// Exits with EXIT_USAGE, after printing "'TYPED' COMPLAINT" and where to find help. `typed` may be
// NULL.
_Noreturn void refuse(const char *typed, const char *complaint);

// For allocations: these exit with "out of memory" on NULL, or on a status other than 0.
void *must(void *allocated);
void must_succeed(int status);

#define MUST_APPEND(buffer, item) must_succeed(buffer_append(buffer, &(item), sizeof(item)))
