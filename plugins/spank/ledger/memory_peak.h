// SPDX-License-Identifier: GPL-2.0-or-later
// Estimates a cgroup's memory peak. Sampling misses spikes, and the kernel's high-water mark mixes
// them with page cache; this combines the two. docs/figures.md has the method.
#pragma once

#include "common/metrics/metrics.h"

// All in bytes.
struct memory_reading {
    uint64_t need;       // anonymous, shared, swapped and unreclaimable kernel memory
    uint64_t shared;     // the part of need that can grow without page faults, by writing to tmpfs
    uint64_t cache;      // what the kernel could reclaim
    uint64_t lazy;       // the part of cache that is anonymous memory, given back with MADV_FREE
    uint64_t kernel;     // on v1, the part of cache that is kernel memory of any kind
    bool counts_hugetlb; // need includes pages from the node's pool of huge pages
    bool has_mark;
    uint64_t mark;       // the highest need + cache so far
    uint64_t limit_hits; // a count; once cache has filled the limit, the mark no longer rises
    bool has_faulted, faults_are_own; // the second is false if they include other jobs'
    uint64_t faulted;                 // the most that all page faults so far can have brought in

    // From the cgroup's processes.
    uint64_t largest_process; // the highest resident size of any that has ended, or 0
    bool has_storage;
    uint64_t cached, discarded; // all that has entered page cache, and was deleted there unwritten
};

// Zeroed for a new cgroup.
struct memory_watch {
    struct memory_reading previous;
    uint64_t peak, bound;
    uint64_t most_lazy;
    uint64_t lazy_rises, least_lazy_rise; // from one reading to the next
};

// Fills in the reading's members that come from the processes.
void memory_add_process_facts(struct memory_reading *reading, const struct values *totals,
                              uint64_t largest_process);

// On v1, moves the processes' page tables from the reading's cache to its need.
void memory_add_page_tables(struct memory_reading *reading, uint64_t page_tables);

// Takes the next reading, and sets the memory metrics.
void memory_observe(struct memory_watch *watch, const struct memory_reading *reading,
                    struct values *values);
