// SPDX-License-Identifier: GPL-2.0-or-later
// Takes a node's reports to the collector.
#pragma once

#include "common/config/settings.h"
#include "common/util/buffer.h"
#include "plugins/spank/agent/ledgers.h"
#include "plugins/spank/agent/report.h"

// The most that an ending step waits for the collector.
#define SENDER_WAIT_MS (2 * SECOND_MS)

// What is not measured if a job has MARK_MISSED, or NULL.
const char *missed_steps(const struct job_files *job);

// Takes a copy of the ledger, as ledger_copy does, after entering what the job's files and locks
// tell: steps that were missed or lost. NULL if the file is no ledger.
Report *sender_report(struct arena *arena, const struct job_files *job, struct ledger_file *file);

// From then on, the ledger's reports leave out the series up to that revision.
void sender_acknowledge(const struct ledger_file *file, uint64_t revision, const Reply *reply);

// Sends encoded Requests, and returns by the deadline. NULL unless they are committed.
Reply *sender_ask(const struct address *collector, const struct buffer *requests, int64_t deadline,
                  struct arena *arena, struct failure *failure);

// Whether a call has run into its deadline in the last 30 seconds, and none has succeeded since.
// Steps do not wait then, so that an outage does not slow every one.
bool sender_is_in_outage(void);
