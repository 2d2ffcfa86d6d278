// SPDX-License-Identifier: GPL-2.0-or-later
// Functions that can fail return -1 or NULL, and leave a sentence for a person in a struct failure.
#pragma once

#include "common/util/base.h"

struct failure {
    char text[512];
};

void failure_describe(struct failure *failure, const char *format, ...) PRINTF_LIKE(2);

// Describes the failure and gives -1. "%m" stands for errno, which is kept.
#define FAIL(failure, ...) (failure_describe(failure, __VA_ARGS__), -1)
