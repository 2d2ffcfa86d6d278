// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the maker's own tool again and again, on a thread.
#pragma once

#include <pthread.h>

#include "plugins/spank/gpu_check/load.h"

enum { TOOL_PERCENT, TOOL_MIB, TOOL_WATTS, TOOL_FIGURES };

// Set the first three, and zero the rest.
struct tool {
    const struct load *load;
    const char *address;
    int64_t deadline;
    pthread_t thread;
    double sums[TOOL_FIGURES], counts[TOOL_FIGURES];
};

// A thread's function, which takes the struct tool and returns at its deadline.
void *tool_run(void *tool);

// NAN if the tool is missing, or does not tell.
static inline double tool_mean(const struct tool *tool, size_t figure)
{
    return tool->sums[figure] / tool->counts[figure];
}
