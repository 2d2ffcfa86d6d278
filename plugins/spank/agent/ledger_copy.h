// SPDX-License-Identifier: GPL-2.0-or-later
// Copies of ledgers. Only a copy is encoded, since a step that is stuck may still change the file.
#pragma once

#include "plugins/spank/agent/ledgers.h"

// Steps of an earlier release may still run, or have left their readings, after an upgrade.
#define OLDEST_LAYOUT 3

// Makes a valid ledger of this layout from one of any released layout. No reading can be added to
// it, and the caller frees it. NULL if the bytes are no such ledger, or when memory runs out.
struct ledger *ledger_copy(const void *bytes, size_t size);

// The same for a file. It waits a moment for the lock, and goes on without.
struct ledger *ledger_copy_at(const char *path);

// While steps of an earlier layout run beside a ledger's own, they alone count the job's cgroups.
// This finds out whether they do, and goes on from their last reading once they have ended. Call
// it with the lock held, before each reading of those cgroups.
void ledger_share_cgroups(struct ledger *ledger, const struct job_files *job);
