// SPDX-License-Identifier: GPL-2.0-or-later
// Which processes are in a step's cgroup, or in one below it.
#pragma once

#include <sys/types.h>

#include "common/util/buffer.h"
#include "plugins/spank/sources/kept_files.h"

// Bounds the memory and time of a scan. The cgroups' totals do not depend on it.
#define MEMBERS_MAX 4096

struct pids {
    pid_t list[MEMBERS_MAX];
    size_t count, beyond;
};

// Set the first three, and zero the rest. Its owner frees the buffer.
struct members {
    int dir_fd; // the step's cgroup, or -1
    bool is_v2;
    pid_t stepd;
    struct buffer files; // the path of each cgroup.procs, with its NUL
    uint64_t descendants;
};

// In ascending order, and without slurmstepd. One that moves meanwhile may be listed twice.
// Returns false if the cgroup is gone.
bool members_list(struct members *members, struct kept_files *kept, struct pids *pids);

bool pids_has(const struct pids *pids, pid_t pid);
