// SPDX-License-Identifier: GPL-2.0-or-later
// The sentences under a run's gauges, which say what its figures leave out.
#pragma once

#include "common/analysis/summary/summary.h"
#include "common/analysis/text/text.h"

// Set for the block in a job's output, which is written before any node's epilog has run.
struct job_ending {
    const char *missing_reason; // why the other nodes' readings could not be fetched, or NULL
};

// Writes nothing if the figures need no caveat. `ending` is NULL for a run from the store.
void text_caveats(struct text_writer *out, const struct summary *summary,
                  const struct job_ending *ending);

// "Not measured: WHAT AND WHY."
void text_omission(struct text_writer *out, const struct omission *omission);
