// SPDX-License-Identifier: GPL-2.0-or-later
// Looks into a few of a step's processes for their habits and their environment: the runtimes
// that size a heap, and the busiest. Their command line, environment and maps can hang with a file
// system, so they are read on a thread that can be abandoned.
#pragma once

#include "common/config/habits.h"
#include "plugins/spank/ledger/ledger.h"

#define INSPECTIONS_KEPT 64

// Start with a zeroed one.
struct inspector {
    struct timed_call *call; // that has yet to return, or NULL
    size_t count;            // so far; the latest are kept
    struct inspected {
        int32_t pid;
        uint64_t cpu_ms;
        char name[sizeof((struct process){0}.name)];
    } inspected[INSPECTIONS_KEPT];
};

// Takes all the processes of a reading, and returns what is new. It joins their environments with
// *environment. It waits for a second at most.
struct habits inspector_look(struct inspector *inspector, const struct process *processes,
                             size_t count, struct kept_environment *environment);

void inspector_close(struct inspector *inspector);

// What the files of one process show. `folder` is its own in /proc.
struct habits inspect_process(const char *folder, const struct process *process,
                              struct kept_environment *environment);

// A TRAIT_BIT for each trait that a process of that name has.
uint32_t process_name_traits(const char *name);
