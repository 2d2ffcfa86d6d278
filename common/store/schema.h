// SPDX-License-Identifier: GPL-2.0-or-later
// A store's format, and the statements that follow from the tables of fields.
#pragma once

#include "common/store/sql.h"

// Fails unless the file is a store of a known format. A writer creates the tables in an empty file.
void schema_check(struct store *store, enum store_mode mode);

// Begins a write transaction, for sql_finish to end. Fails if the file has been moved, marked as
// damaged or given another format since it was opened.
void schema_begin_writing(struct store *store);

// Fills in the texts of statements in the handle. store_close frees them.
void schema_build_statements(struct store *store, enum store_mode mode);
