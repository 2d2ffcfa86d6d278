// SPDX-License-Identifier: GPL-2.0-or-later
// What only the batch task knows: its time limit, its restart count, and its open output file.
// It hands them back to slurmstepd before exec. So root never opens a path that the user chose,
// and % patterns, renames, links and root_squash do not matter.
#pragma once

#include "plugins/spank/output.h"

struct launch {
    int64_t time_limit_seconds; // 0 for unlimited; -1 if unknown
    int64_t restart_count;      // -1 if unknown
    char stdout_path[PATH_MAX], work_dir[PATH_MAX];
};

int launch_open(int sockets[2]);

// In the task's process. Fills in the paths.
void launch_send(const int sockets[2], struct launch *launch, enum summary_place place);

// Returns whether it had been sent. `output` holds -1 if there is no place for the summary.
bool launch_receive(const int sockets[2], struct launch *launch, struct output *output);
