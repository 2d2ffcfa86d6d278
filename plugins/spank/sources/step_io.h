// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up the bytes that a step has read and written. cgroups count only block I/O, so this goes by
// /proc/PID/io, where a process also has all of the children that it has waited for. The total is
// then that of the living, of the tasks that slurmstepd has waited for, and of ended orphans.
#pragma once

#include <sys/types.h>

#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/kept_files.h"

#define IO_ORPHANS_MAX 256

// Set the first three, and zero the rest.
struct step_io {
    const char *root; // "" except in tests
    pid_t stepd;
    struct io_progress *progress;
    struct io living;
    int64_t inherited_ms;     // the last look at slurmstepd
    struct timed_call *stuck; // a read that has not returned
    bool lacks_some;          // in this round

    size_t orphan_count;
    struct {
        pid_t pid;
        bool is_seen;
        struct io io;
    } orphans[IO_ORPHANS_MAX];
};

// A round is begin, an add for each living process, and end.
void step_io_begin(struct step_io *io, struct kept_files *kept, bool tasks_may_have_ended);

// An orphan's parent is outside the step, so no one in it will inherit its counts.
void step_io_add(struct step_io *io, struct kept_files *kept, const struct process *process,
                 bool is_orphan);

// Sets the cumulative I/O metrics, if the kernel counts them. Returns false, and sets none, if some
// process could not be read without blocking.
bool step_io_end(struct step_io *io, struct values *values);

void step_io_close(struct step_io *io);
