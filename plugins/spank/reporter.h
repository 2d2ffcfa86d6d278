// SPDX-License-Identifier: GPL-2.0-or-later
// Decides when a step sends the job's ledger to the collector, and writes the batch job's summary.
#pragma once

#include "plugins/spank/agent/sender.h"
#include "plugins/spank/launch.h"
#include "plugins/spank/meter.h"

struct reporter {
    struct step *step;
    struct meter *meter;
    struct output output;
    bool has_launch;
    struct timed_call *dispatched; // a delivery that is under way
    uint64_t dispatched_revision;
    int64_t next_turn_ms;
};

// Starts a delivery if one is due, without waiting for it. Returns when to be called again.
int64_t reporter_keep_up(struct reporter *reporter);

// Delivers now, because the batch step's summary may be about to need these readings. On the batch
// step's own node the ledger is enough.
void reporter_step_ended(struct reporter *reporter);

// In the batch step: delivers, learns of the other nodes, and appends the summary.
void reporter_job_ended(struct reporter *reporter);

void reporter_stop(struct reporter *reporter);
