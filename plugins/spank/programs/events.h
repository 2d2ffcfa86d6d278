// SPDX-License-Identifier: GPL-2.0-or-later
// The kernel's software clock on each CPU of the node, through perf_event_open. About once a second
// it notes what the CPU is running. The kernel also tells of each fork, exec, exit and mapping of
// code, so a sample can be understood when its process is long gone.
#pragma once

#include <sys/types.h>

#include "common/util/failure.h"

enum event_kind { EVENT_SAMPLE, EVENT_FORK, EVENT_EXEC, EVENT_MAP, EVENT_EXIT, EVENT_LOSS };

// Threads count as their process.
struct event {
    enum event_kind kind;
    int64_t time_ms; // on the monotonic clock
    pid_t pid, parent;
    const char *name; // of an exec's program, or the path of a mapping
    uint64_t start, end;

    // Of a sample.
    uint32_t ms; // of CPU time, that it stands for
    bool is_in_kernel;
    // Where the process was, or had entered the kernel. Then words that may be return addresses,
    // the nearest first.
    const uint64_t *addresses;
    size_t address_count;
};

struct events *events_open(struct failure *failure);
void events_close(struct events *events);

// Passes on all that has happened, in its order. EVENT_LOSS says that some events were lost.
void events_drain(struct events *events, void (*take)(void *context, const struct event *),
                  void *context);

// Returns when a drain is due, at the deadline, or after events_wake. Unlike the others, these two
// may be called during a drain.
void events_wait(const struct events *events, int64_t deadline);
void events_wake(const struct events *events);
