// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's exit statuses. Where it cannot go on, it says why and leaves at once.
#pragma once

#include "common/util/buffer.h"

enum exit_status { EXIT_FOUND, EXIT_NO_SUCH_JOB, EXIT_USAGE, EXIT_UNREACHABLE };

// "'TYPED' COMPLAINT", and where to find help. `typed` may be NULL.
_Noreturn void refuse(const char *typed, const char *complaint);

// For allocations: there is nothing better to do than leave when memory runs out.
void *must(void *allocated);
void must_succeed(int status);

#define MUST_APPEND(buffer, item) must_succeed(buffer_append(buffer, &(item), sizeof(item)))
