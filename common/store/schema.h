// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a file is a store that this release can use.
#pragma once

#include "common/store/sql.h"

// Fails unless the file is a store of a known format. A writer creates the tables in an empty file,
// and begins the upgrade of an older store, in one transaction that store_close can roll back.
void schema_open(struct store *store, enum store_mode mode);

// Begins a write transaction, for sql_finish to end. Fails if the file has been moved, marked as
// damaged or given another format since it was opened.
void schema_begin_writing(struct store *store);
