// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up the bytes that a step has read and written. cgroups count only block I/O, so this goes by
// /proc/PID/io.
#pragma once

#include "plugins/spank/sources/kept_files.h"
#include "plugins/spank/sources/tally.h"

// Set the first three, and zero the rest.
struct step_io {
    const char *root; // "" except in tests
    pid_t stepd;
    struct io_progress *progress;
    struct tally tally;
    int64_t inherited_ms;     // the last look at slurmstepd
    struct timed_call *stuck; // a read that has not returned
    bool lacks_some;          // in this round
};

// These three are a round of its tally.
void step_io_begin(struct step_io *io, struct kept_files *kept, bool tasks_may_have_ended);
void step_io_add(struct step_io *io, struct kept_files *kept, const struct process *process,
                 bool is_orphan);

// Sets the cumulative I/O metrics, if the kernel counts them. Returns false, and sets none, if some
// process could not be read without blocking.
bool step_io_end(struct step_io *io, struct values *values);

void step_io_close(struct step_io *io);
