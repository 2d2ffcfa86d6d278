// SPDX-License-Identifier: GPL-2.0-or-later
// The sbatch options that take a request from one size to another.
#pragma once

#include "common/analysis/advice/size.h"
#include "common/analysis/summary/format.h"

#define CHANGES_MAX 8

struct change {
    struct text old, new; // one is empty if an option is to be added or removed
};

struct changes {
    struct change list[CHANGES_MAX];
    size_t count;
    bool may_be_exclusive, may_lack_gpu_type; // the request came from the environment
};

// The changes use the options that the job used, such as --mem-per-cpu. There are none if the
// request is unknown. With `all`, the options for cores, memory and time are listed even if they
// stay as they are.
struct changes changes_between(const struct job_request *request, const struct size *held,
                               const struct size *wanted, bool all);
