// SPDX-License-Identifier: GPL-2.0-or-later
// Decides at which ticks the agent scans a step's tasks and processes, and how closely. A scan
// costs far more than the step's own counters, which tell whether one can find anything new.
#pragma once

#include "plugins/spank/sources/cgroup.h"

enum scan_depth {
    SCAN_ALL,     // also the tasks' memory, and the CPUs that processes may use
    SCAN_MEMBERS, // which processes there are; their counters, and the tasks' CPU time
    SCAN_KNOWN,   // the same for the processes of the last scan, as none can have begun
    SCAN_IF_NEW,  // as SCAN_MEMBERS if there is a new process, and otherwise none
    SCAN_NONE,
};

// Set the first two, and zero the rest.
struct scan_pace {
    int64_t start_ms, interval_ms;
    bool is_changing; // at the last scan
    bool has_bursts;  // it has changed again after a calm, and may do so between two scans

    struct step_state {
        int64_t ms;
        bool has_memory;
        uint64_t cpu_us, need, cache, mark, faults, troubles;
    } latest, scanned, scanned_all;
    double cores;    // in the interval before the last scan
    bool had_faults; // between the last two scans
};

// Takes each reading of the step's cgroup, and counts on any sure scan that it returns. One that is
// `required` is of everything.
enum scan_depth scan_pace_next(struct scan_pace *pace, const struct cgroup_reading *reading,
                               int64_t now_ms, bool is_required);

// Takes what the scan found: whether the processes had changed, or had read or written much.
void scan_pace_note(struct scan_pace *pace, bool is_changing);
