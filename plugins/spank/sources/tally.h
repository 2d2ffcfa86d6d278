// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up counters of /proc over a step's processes. There a process also has all of the children
// that it has waited for. So the total is that of the living, of the tasks that slurmstepd has
// waited for, and of processes that ended with no one in the step to wait for them, as they were
// last seen.
#pragma once

#include <sys/types.h>

#include "plugins/spank/ledger/ledger.h"

#define TALLY_ORPHANS_MAX 256

// Zeroed at first. A round is begin, an add for each living process, and end.
struct tally {
    struct counts living;
    size_t orphan_count;
    struct {
        pid_t pid;
        bool is_seen;
        struct counts counts;
    } orphans[TALLY_ORPHANS_MAX];
};

void tally_begin(struct tally *tally);

// An orphan's parent is outside the step, so no one in it will inherit its counts.
void tally_add(struct tally *tally, pid_t pid, const struct counts *counts, bool is_orphan);

// Returns the totals, which never go down.
struct counts tally_end(struct tally *tally, struct tally_progress *progress);

void counts_add(struct counts *sum, const struct counts *counts);
void counts_subtract(struct counts *sum, const struct counts *counts);
