// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the migrations, and keeps their progress in the table `upgrades`. Each transaction commits
// its work together with its progress, so a crash or a full disk loses only that transaction.
#pragma once

#include "common/store/sql.h"

// The newest format that the handle's migrations lead to.
int upgrade_format(const struct store *store);

// Within the caller's write transaction: begins the migrations that are due, and adds the missing
// columns. In a store that `is_new` they are all recorded as done.
void upgrade_begin(struct store *store, bool is_new);

// For a reader: makes a store that has not been upgraded look as if it had, with null for what it
// lacks.
void upgrade_stand_in(struct store *store);

// The newest run whose rows may have been derived by another release, or 0 if there is none.
int64_t upgrade_last_stale_run(struct store *store);

// The first migration that has runs left. Its name is NULL if there is none.
struct upgrade upgrade_pending(struct store *store);
