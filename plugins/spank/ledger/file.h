// SPDX-License-Identifier: GPL-2.0-or-later
// A job's ledger, as a file in /run that all of its slurmstepds on the node map. The first step
// makes it and the epilog removes it. It is in memory, so no disk can hold a step up.
#pragma once

#include <sched.h>

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"

#define LEDGER_DIR "/run/jobeff"

struct ledger_file {
    struct ledger *ledger;
    size_t size;
    int fd; // -1 for a ledger that is not shared
};

// Who wants a ledger, and what a new one is made like.
struct ledger_key {
    const char *dir, *node;
    uint32_t job_id, uid, step_id;
    uint64_t run_hint;
    struct ledger_shape shape;
    int64_t interval_ms;
    cpu_set_t cpus; // shape.cores of them
};

// Gets the last of a ledger whose epilog never came. It is removed if this returns 0.
typedef int ledger_rescue_fn(void *context, const struct ledger *ledger);

// Joins the ledger of the job's current run, or makes it.
int ledger_file_join(struct ledger_file *file, const struct ledger_key *key,
                     ledger_rescue_fn *rescue, void *context, struct failure *failure);

// A ledger of this process alone, in which to tell why nothing was measured.
int ledger_file_make_private(struct ledger_file *file, const struct ledger_key *key);

// Opens the job's ledger if there is one. Only the key's dir, node and job_id count.
int ledger_file_open(struct ledger_file *file, const struct ledger_key *key);

// An empty file marks a job that is not sampled. Removing takes that away too.
void ledger_file_decline(const struct ledger_key *key);
bool ledger_file_is_declined(const struct ledger_key *key);
void ledger_file_remove(const struct ledger_key *key);

void ledger_file_close(struct ledger_file *file);

// Excludes other processes. Returns false if one keeps the lock until the deadline.
bool ledger_file_lock_by(const struct ledger_file *file, int64_t deadline);

// With a deadline far off: a reading that is given up is lost, and no hook waits that long for it.
bool ledger_file_lock(const struct ledger_file *file);
void ledger_file_unlock(const struct ledger_file *file);

// slurmd calls this when it loads the plugin. From then on every step is sampled, and epilogs run.
void ledger_dir_begin_watching(const char *dir);

// The time since then, or 0.
int64_t ledger_dir_watching_ms(const char *dir);
