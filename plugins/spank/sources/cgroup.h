// SPDX-License-Identifier: GPL-2.0-or-later
// Reads one cgroup: a job's, a step's or a task's.
#pragma once

#include "plugins/spank/sources/cgroup_find.h"
#include "plugins/spank/sources/kept_files.h"

enum cgroup_level { OF_JOB = 1, OF_STEP = 2, OF_TASK = 4 };

// A step's files are opened by the agent, which may be of another release: only append.
enum cgroup_file {
    FILE_CPU,
    FILE_CPU_SPLIT,
    FILE_CPU_PRESSURE,
    FILE_MEMORY_PRESSURE,
    FILE_IO_PRESSURE,
    FILE_MEMORY_MARK, // ahead of FILE_MEMORY_STAT, or growing cache would pass for a spike
    FILE_CHARGED_BEFORE,
    FILE_MEMORY_STAT,
    FILE_CHARGED_AFTER,
    FILE_MEMORY_EVENTS,
    FILE_MEMORY_LIMIT_HITS,
    FILE_SWAP_LIMIT_HITS,
    FILE_SWAP,
    FILE_KERNEL_MEMORY,
    FILE_NODE_FAULTS,
    FILE_COUNT,
    FILES_MAX = 24
};

// Its files stay open between readings.
struct cgroup {
    bool is_v2;
    enum cgroup_level level;
    uint64_t huge_page_bytes;
    uint64_t inodes[CONTROLLER_COUNT]; // 0 if the cgroup is missing
    int dir_fds[CONTROLLER_COUNT], fds[FILES_MAX];
};

struct cgroup_reading {
    struct values values[CONTROLLER_COUNT]; // cumulative
    bool has_memory;
    struct memory_reading memory;
    uint64_t faults; // a count of its own page faults
};

// `branch` is "" for the job's own cgroup. What is missing is left out of the readings.
void cgroup_open(struct cgroup *cgroup, const struct cgroup_tree *tree, enum cgroup_level level,
                 const char *branch);
void cgroup_close(struct cgroup *cgroup);

// Keeps the folders, which are all that cgroup_read_branch needs.
void cgroup_close_files(struct cgroup *cgroup);

// A cgroup that has been removed gives an empty reading.
struct cgroup_reading cgroup_read(const struct cgroup *cgroup);

// Gives only the CPU time if that is still `cpu_us`, as nothing in the cgroup has then run.
struct cgroup_reading cgroup_read_if_run(const struct cgroup *cgroup, uint64_t cpu_us);

enum cgroup_extent { READ_ALL, READ_ALL_BUT_SWAP, READ_CPU };

// Reads a cgroup below the job's, without opening it for good.
struct cgroup_reading cgroup_read_branch(const struct cgroup *job, struct kept_files *kept,
                                         enum cgroup_level level, const char *branch,
                                         enum cgroup_extent extent);

// All of a reading's values. The memory peak is worked out only if there is a watch.
struct values cgroup_values(const struct cgroup_reading *reading, struct memory_watch *watch);

// Returns 1, 0, or -1 if the cgroup is gone.
int cgroup_is_frozen(int freezer_fd);

// The stack that a reading takes for the files' texts. Those of v2 are about 2.5 KiB on Linux 6.12,
// and those of v1 about 6 KiB with /proc/vmstat, which comes last.
static inline size_t cgroup_text_bytes(bool is_v2)
{
    return is_v2 ? 4 * KIB : 8 * KIB;
}
