// SPDX-License-Identifier: GPL-2.0-or-later
// Finds a job's cgroups from where its processes are. Their names cannot be worked out: they depend
// on Slurm's release, build and settings.
#pragma once

#include <limits.h>
#include <sys/types.h>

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

// `pid` is a task's, or 0 to go by this process. `root` is "" except in tests.
int cgroup_find(struct cgroup_tree *tree, const char *root, pid_t pid, uint32_t step_id,
                struct failure *failure);

// Returns false if Slurm gave the task no cgroup of its own.
bool cgroup_of_task(const char *root, pid_t pid, uint32_t step_id, struct cgroup_branch *branch);
