// SPDX-License-Identifier: GPL-2.0-or-later
// A job's ledger, as a file that the agent and all of the job's slurmstepds on the node map. The
// agent makes it, so that its memory is not charged to the job.
#pragma once

#include "plugins/spank/ledger/ledger.h"

struct ledger_file {
    struct ledger *ledger; // NULL until it is mapped
    size_t size;
    int fd; // or -1
};

// Maps all of the open file at once, so that using it needs no more memory. Does not look at it.
int ledger_file_map(struct ledger_file *file);
void ledger_file_close(struct ledger_file *file);

// Excludes all who have opened the file separately. Returns false if one of them keeps the lock
// until the deadline.
bool ledger_file_lock(const struct ledger_file *file, int64_t deadline);
void ledger_file_unlock(const struct ledger_file *file);

// Marks a step as alive for as long as this open file is, in whichever process has it.
bool ledger_file_attend(int fd, uint32_t step_id);

// Whether some step, or that one, is marked so through another open file.
bool ledger_file_is_attended(int fd);
bool ledger_file_has_step(int fd, uint32_t step_id);
