// SPDX-License-Identifier: GPL-2.0-or-later
// The statements that follow from the tables of fields and metrics.
//
// They name their columns, and update a row in place. So the columns that a site or a later release
// has added keep their values.
#pragma once

#include "common/store/tables.h"

// Fills in the texts in the handle. A reader gets only those that read.
void statements_build(struct store *store, enum store_mode mode);
void statements_free(struct store *store);

// Returns text for sqlite3_free. It takes the run or the report, the item if the table has one, and
// then the fields. It inserts the row, or updates it if any value differs. Run 0 gets a new id.
char *statements_put(struct store *store, const struct table *table);

// Appends `format` for each field, with the field's name for its one or two %w.
void statements_append_fields(sqlite3_str *sql, const struct table *table, const char *format);
