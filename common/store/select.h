// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a Query into SQL. Values are quoted by SQLite, and field names must be in a table in
// select.c or fields.c, so that no text from a client becomes SQL.
#pragma once

#include "common/store/sql.h"

// Returns text for sqlite3_free. Its columns are the query's fields, or else run, job_id and uid.
// `jobs` names the table of runs. Fails on a field that is unknown.
char *select_build(struct store *store, const Query *query, struct viewer viewer, const char *jobs);
