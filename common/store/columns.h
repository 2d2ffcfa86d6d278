// SPDX-License-Identifier: GPL-2.0-or-later
// Gives a store the tables and columns that this release's fields and metrics call for. Nothing is
// ever removed, so an older release can still use the store, and a site keeps what it has added.
#pragma once

#include "common/store/sql.h"

// Adds all that is missing, within the caller's write transaction. It reads and writes no rows, so
// it takes as long on a large store as on an empty one.
void columns_add_missing(struct store *store);

// Adds one column to a table that has no view, unless it is there.
void columns_add(struct store *store, const char *table, const struct field *field);

// For a reader: makes what is missing read as null or as empty, on this handle alone.
void columns_stand_in(struct store *store);
