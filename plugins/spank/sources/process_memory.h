// SPDX-License-Identifier: GPL-2.0-or-later
// The memory that only a step's processes show, and not its cgroup: page tables on cgroup v1, huge
// pages from the node's pool, and mapped files that another cgroup is charged for.
#pragma once

#include "plugins/spank/ledger/ledger.h"

// Zeroed at first.
struct process_memory {
    uint64_t page_tables, hugetlb; // at the latest look
    uint64_t mapped;               // the most so far

    int64_t first_ms, read_ms;
    uint64_t resident, virtual;  // the processes' sums at read_ms
    struct timed_call *counting; // of mapped files, if that has yet to return
};

// Looks at the large processes, but only if their sizes have moved or the last look is getting old.
// Waits 200 ms at most. `root` is "" except in tests.
void process_memory_update(struct process_memory *memory, const char *root,
                           const struct process *processes, size_t count, int64_t now_ms);

void process_memory_close(struct process_memory *memory);
