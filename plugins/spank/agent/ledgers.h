// SPDX-License-Identifier: GPL-2.0-or-later
// How the agent makes, finds and locks ledgers.
#pragma once

#include <sched.h>

#include "common/util/failure.h"
#include "plugins/spank/ledger/file.h"
#include "plugins/spank/ledger/folder.h"

// Who wants a ledger, and what a new one is made like.
struct ledger_key {
    struct job_files job;
    uint32_t uid, step_id;
    uint64_t run_hint;
    struct ledger_shape shape;
    int64_t interval_ms;
    cpu_set_t cpus; // shape.cores of them
};

struct path ledger_path(const struct job_files *job, uint32_t layout);

// Opens the ledger of the job's current run, or makes it. One of an earlier run is closed for it.
// The file comes locked.
int ledger_join(struct ledger_file *file, const struct ledger_key *key, struct failure *failure);

// Fails, with nothing to close, unless the file is a valid ledger of this layout.
int ledger_open(struct ledger_file *file, const char *path);

// Opens it separately from whoever has that descriptor, even if it has been moved.
int ledger_reopen(struct ledger_file *file, int fd);
int ledger_reopen_unmapped(int fd);

// Locks it, unless a step that is stuck keeps the lock for some seconds.
bool ledger_take(const struct ledger_file *file);

// With the lock held. Ends the steps whose slurmstepd has died, and logs them.
void ledger_end_lost_steps(const struct ledger_file *file);

// The agent calls this when it starts. From then on every step is sampled, and epilogs run.
void ledger_dir_begin_watching(const char *dir);

// How long before that monotonic time it was, or 0.
int64_t ledger_dir_watching_ms(const char *dir, int64_t until_ms);
