// SPDX-License-Identifier: GPL-2.0-or-later
// The store as a file. store.h has the functions that open and close it.
#pragma once

#include "common/store/sql.h"

// SQLite cuts the log down to this when it starts it afresh.
#define LOG_KEPT_BYTES (64 * MIB)

// As store_open, with another table of migrations than the one in migrations.c.
struct store *open_with_migrations(const char *path, enum store_mode mode,
                                   const struct migration *table, struct failure *failure);

// Fails if store_mark_if_damaged has left its file beside the store.
void check_damage_mark(struct store *store);

// Fails if the store is read without locks, and has been written to since it was opened. This
// replaces any earlier fault, which such a write may have caused.
void check_unchanged(struct store *store);

// As store_fold_log, but returns false at once if a reader is in the way.
bool fold_log_at_once(struct store *store);
