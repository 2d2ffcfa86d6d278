// SPDX-License-Identifier: GPL-2.0-or-later
// Reads one cgroup: a job's, a step's or a task's.
#pragma once

#include "plugins/spank/cgroup_find.h"

enum cgroup_file {
    FILE_CPU,
    FILE_MEMORY_MARK, // ahead of FILE_MEMORY_STAT, or growing cache would pass for a spike
    FILE_MEMORY_STAT,
    FILE_MEMORY_LIMIT_HITS,
    FILE_SWAP_LIMIT_HITS,
    FILE_SWAP,
    FILE_KERNEL_MEMORY,
    FILE_COUNT
};

// Its files stay open between readings.
struct cgroup {
    bool is_v2;
    uint64_t inodes[CONTROLLER_COUNT]; // 0 if the cgroup is missing
    int fds[FILE_COUNT];
};

struct cgroup_reading {
    struct values values[CONTROLLER_COUNT]; // cumulative
    bool has_memory;
    struct memory_reading memory;
};

// `branch` is "" for the job's own cgroup. What is missing is left out of the readings.
void cgroup_open(struct cgroup *cgroup, const struct cgroup_tree *tree, const char *branch);
void cgroup_close(struct cgroup *cgroup);

// A cgroup that has been removed gives an empty reading.
struct cgroup_reading cgroup_read(const struct cgroup *cgroup);

// All of a reading's values. The memory peak is worked out only if there is a watch.
struct values cgroup_values(const struct cgroup_reading *reading, struct memory_watch *watch,
                            uint64_t largest_process);
