// SPDX-License-Identifier: GPL-2.0-or-later
// Reads what takes more than a step's own few files: its tasks, its processes and their I/O, the
// job's cores and the node's state. All of that needs memory, and some of it can block.
#pragma once

#include "plugins/spank/agent/gpu_watch.h"
#include "plugins/spank/agent/program_watch.h"
#include "plugins/spank/agent/step_info.h"
#include "plugins/spank/sources/inspector.h"
#include "plugins/spank/sources/oom_log.h"
#include "plugins/spank/sources/process_memory.h"
#include "plugins/spank/sources/processes.h"

struct task_meter {
    struct memory_watch memory;
    struct values totals;
    bool is_new; // to this agent, though not to the ledger
};

struct scanner {
    const struct step_info *step;
    const struct ledger_file *file;
    const struct cgroup *job_cgroup;
    int64_t interval_ms;
    struct gpu_watcher gpus;

    struct scan_progress progress;
    uint64_t io_bytes; // read and written, by the last scan

    struct task_cgroup *task_cgroups;
    struct task_meter *tasks;
    size_t task_count;
    bool is_one_task;
    struct members members;
    struct kept_files kept;
    struct step_io io;
    struct step_cpu cpu;
    struct buffer tallied;
    bool counts_cpu; // as no cgroup does
    struct process_memory memory;
    struct inspector inspector;
    bool has_frequency;
    struct program_watch *programs; // may be NULL
    struct oom_log oom_log;
    const struct cgroup_tree *tree;
};

// The caller has set the first five members, and zeroed the rest.
void scanner_open(struct scanner *scanner, const struct cgroup_tree *tree,
                  const struct cgroup *step_cgroup, pid_t stepd);
void scanner_close(struct scanner *scanner);

// Starts to sample the step's programs. Unless `has_begun`, its tasks wait for their exec.
int scanner_watch_programs(struct scanner *scanner, bool has_begun, struct failure *failure);

// With the lock held, for a step that has just been listed, or was by an earlier agent.
void scanner_begin(struct scanner *scanner);
void scanner_resume(struct scanner *scanner);

// Reads, which may block, and then enters what it read, unless `is_wanted` says by then that the
// step has given up on this connection.
struct scan_result scanner_scan(struct scanner *scanner, enum occasion occasion,
                                enum scan_depth depth, bool (*is_wanted)(void *), void *context);

// With the lock held: counts a listed step's cgroup, where its own slurmstepd cannot.
void scanner_count_other_step(const struct scanner *scanner, struct ledger_step *listed);
