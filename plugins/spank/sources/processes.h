// SPDX-License-Identifier: GPL-2.0-or-later
// Reads a step's processes from /proc. Of each it takes the name, and never the arguments.
#pragma once

#include "common/util/buffer.h"
#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/members.h"
#include "plugins/spank/sources/step_io.h"

struct scan {
    struct buffer processes; // of struct process, in order of pid
    size_t count;
    bool is_partial;      // there were more than MEMBERS_MAX
    bool all_stopped;     // as by SIGSTOP; false if there are none
    int32_t running_cpu;  // where one of them is running, or -1
    struct values levels; // processes, threads and virtual size
};

struct scan_request {
    struct members *members;
    struct kept_files *kept;
    uint32_t step_id;
    uint32_t ranked; // the allowed CPUs are looked up only for those that a ledger may keep
    int64_t now_ms;  // on the ledger's clock
};

// Also tells `io` of each process.
void processes_scan(struct scan *scan, const struct scan_request *request, struct step_io *io);

// Takes a line of /proc/PID/stat. Leaves the step and the times alone.
bool process_parse(const char *stat, struct process *process, pid_t *parent, int32_t *cpu);
