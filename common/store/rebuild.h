// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps the derived rows true to the records and reports.
#pragma once

#include "common/store/migrations.h"

// Sorts a job's messages from about since_ms on into runs, and rewrites those runs' rows. A run
// keeps its id. One that is left without messages is deleted.
void rebuild_job(struct store *store, int64_t job_id, int64_t uid, int64_t since_ms,
                 int64_t now_ms);

// Sorting takes time in the square of the runs, and scrontab gives one job id thousands of them. So
// rebuild_run sorts only the messages of this many of an id's latest runs again.
#define SORTED_RUNS_MAX 1000

// Derives all of one run's rows again, as a migration's `convert`. It changes neither samples nor
// messages. A run without messages keeps its rows, and one with a message that cannot be decoded is
// a FAULT_OF_MESSAGE.
bool rebuild_run(struct store *store, struct conversion *conversion);
