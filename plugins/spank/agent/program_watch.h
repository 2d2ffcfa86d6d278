// SPDX-License-Identifier: GPL-2.0-or-later
// Samples the node's CPUs for as long as steps run, and enters each step's samples in its ledger.
// All steps share the kernel's clocks, and one thread that empties their buffers when they fill.
#pragma once

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"
#include "plugins/spank/sources/members.h"

// Returns NULL if the kernel refuses. The other functions accept that. `members` are the step's
// processes: tasks that wait for their exec, unless `has_begun`.
struct program_watch *program_watch_open(const struct pids *members, bool has_begun,
                                         struct failure *failure);

// Takes what has happened so far, with all the processes of a reading. `processes` is NULL if
// those are unknown. It waits a moment at most for /proc.
void program_watch_read(struct program_watch *watch, const struct process *processes, size_t count);

// With the ledger's lock held.
void program_watch_count(struct program_watch *watch, struct ledger *ledger);

void program_watch_close(struct program_watch *watch);
