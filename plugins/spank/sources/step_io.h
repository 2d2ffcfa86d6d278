// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up the bytes that a step has read and written. cgroups count only block I/O, so this goes by
// /proc/PID/io, where a process also has all of the children that it has waited for. The total is
// then that of the living, of the tasks that slurmstepd has waited for, and of ended orphans.
#pragma once

#include <sys/types.h>

#include "common/metrics/metrics.h"
#include "plugins/spank/sources/kept_files.h"

#define IO_COUNTERS 5
#define IO_ORPHANS_MAX 256

struct io {
    uint64_t of[IO_COUNTERS];
};

// Zeroed at first.
struct step_io {
    struct io living, ended;
    bool is_readable;
    struct io highest, shortfall; // of the total, and of the last round's against that

    // What slurmstepd had from ended children and threads at the last look.
    struct io inherited;
    int64_t inherited_ms;
    uint64_t children_faults; // changes when it waits for a child

    size_t orphan_count;
    struct {
        pid_t pid;
        bool is_seen;
        struct io io;
    } orphans[IO_ORPHANS_MAX];
};

// A round is begin, an add for each living process, and end.
void step_io_begin(struct step_io *io, bool tasks_may_have_ended);

// An orphan's parent is outside the step, so no one in it will inherit its counts.
void step_io_add(struct step_io *io, struct kept_files *kept, pid_t pid, bool is_orphan);

// Sets the cumulative I/O metrics, if the kernel counts them.
void step_io_end(struct step_io *io, struct values *values);
