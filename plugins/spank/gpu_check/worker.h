// SPDX-License-Identifier: GPL-2.0-or-later
// The load runs in a process of its own, as a job's would.
#pragma once

#include "plugins/spank/gpu_check/load.h"

struct worker {
    pid_t pid;
    int socket;
    const struct load *load;
    struct loaded_gpu gpu;
};

// For `length_ms`, the GPU works for the first `busy_ms` of every `period_ms`.
struct pattern {
    int64_t length_ms, period_ms, busy_ms;
    bool on_one_sm;
};

// With the first runtime that finds a GPU.
int worker_start(struct worker *worker, struct failure *failure);

void worker_begin(const struct worker *worker, const struct pattern *pattern);

// Waits for the pattern's end, and sets how long the GPU has really worked.
int worker_finish(const struct worker *worker, int64_t *worked_ms, struct failure *failure);
