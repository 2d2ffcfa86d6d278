// SPDX-License-Identifier: GPL-2.0-or-later
// Finds a job's cgroups from where its processes are. Their names cannot be worked out: they depend
// on Slurm's release, build and settings.
#pragma once

#include <limits.h>
#include <sched.h>

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"

// The hierarchies beyond those of enum controller. On v2 they are all one.
enum { HIERARCHY_CPUSET = CONTROLLER_COUNT, HIERARCHY_FREEZER, HIERARCHY_COUNT };

// A path below the job's cgroup. It is the same for every controller.
struct cgroup_branch {
    char path[CGROUP_BRANCH_BYTES];
};

struct cgroup_tree {
    bool is_v2;
    struct cgroup_branch step; // the step's processes; on v2 that leaves out slurmstepd
    char job_dirs[HIERARCHY_COUNT][PATH_MAX]; // empty if Slurm made none
};

// `membership` is the text of /proc/PID/cgroup for a task, or for slurmstepd if there is no task.
// `root` is "" except in tests.
int cgroup_find(struct cgroup_tree *tree, const char *root, const char *membership,
                uint32_t step_id, struct failure *failure);

// Whether the process is in one of the job's steps: 1, 0, or -1 if it is gone.
int cgroup_job_holds(const struct cgroup_tree *tree, pid_t pid);

// Whether a cgroup, as /proc/PID/cgroup names it, is of a step in one of a tree's `job_dirs`.
bool cgroup_is_of_job(const char *job_dir, const char *path);

struct task_cgroup {
    uint32_t id; // the task's rank
    struct cgroup_branch branch;
};

// Lists that many at most, by rank. There are none unless Slurm gives each task a cgroup.
size_t cgroup_find_tasks(const struct cgroup_tree *tree, struct task_cgroup *tasks, size_t most);

// The CPUs that the job is confined to. Returns how many, or 0 if it is not.
uint32_t cgroup_job_cpus(const struct cgroup_tree *tree, cpu_set_t *cpus);

// Returns a descriptor, or -1. On v2, poll tells when its state changes.
int cgroup_open_freezer(const struct cgroup_tree *tree);
