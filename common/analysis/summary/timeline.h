// SPDX-License-Identifier: GPL-2.0-or-later
// When a run held which nodes, from its records or, until they come, from its reports.
#pragma once

#include <math.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"

// A stretch with one allocation. A resize starts the next.
struct stretch {
    const Record *allocation; // NULL if unknown
    double end, active_seconds;
    bool follows_resize; // `allocation` is from before that resize: the record has yet to come
};

struct timeline {
    const Record *final;              // NULL until Slurm has ended the run
    const Record *described;          // Slurm's last record, else the environment's; may be NULL
    const Record *environment_record; // the batch step's, else the first; may be NULL
    const Report *batch;              // the report that holds the batch step, or NULL
    double start, end, last_reading, last_message, suspended_seconds;
    double seen_suspended_seconds; // by the nodes, which stop a job a moment after Slurm says so
    bool is_suspended;
    // The batch script's span, up to the last reading while it runs. NAN if that is not known.
    double script_end, script_seconds; // the second is without suspension
    struct stretch *stretches;         // none if it never started
    size_t stretch_count;
};

// The timeline points into the run. The second function sets the summary's nodes. Both return -1
// when memory runs out.
int timeline_build(struct arena *arena, const Run *run, struct timeline *timeline);
int summarize_nodes(struct arena *arena, const Run *run, const struct timeline *timeline,
                    struct summary *summary);
