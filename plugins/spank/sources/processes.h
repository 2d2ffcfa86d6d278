// SPDX-License-Identifier: GPL-2.0-or-later
// Reads a step's processes from /proc. Of each it takes the name, and never the arguments.
#pragma once

#include "common/util/buffer.h"
#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/members.h"
#include "plugins/spank/sources/scan_pace.h"
#include "plugins/spank/sources/step_cpu.h"
#include "plugins/spank/sources/step_io.h"

struct scan {
    struct buffer processes; // of struct process, in order of pid
    size_t count;
    bool is_partial;      // there were more than MEMBERS_MAX
    bool has_others;      // than the scan before
    bool all_stopped;     // as by SIGSTOP; false if there are none
    int32_t running_cpu;  // where one of them is running, or -1
    struct values levels; // processes, threads and virtual size
};

struct scan_request {
    struct members *members;
    struct kept_files *kept;
    uint32_t step_id;
    enum scan_depth depth;
    uint32_t ranked; // the allowed CPUs are looked up only for those that a ledger may keep
    int64_t now_ms;  // on the ledger's clock
    // Both are told of each process. The second is NULL if a cgroup counts CPU time.
    struct step_io *io;
    struct step_cpu *cpu;
    struct buffer *tallied; // the scan's own, from one round to the next
};

void processes_scan(struct scan *scan, const struct scan_request *request);

// Whether the step has a process that the last scan did not. That takes no read of /proc.
bool processes_have_new(struct members *members, struct kept_files *kept,
                        const struct buffer *tallied);

// Leaves the step and the times alone.
void process_describe(const struct process_stat *stat, struct process *process);
