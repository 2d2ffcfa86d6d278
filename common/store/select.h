// SPDX-License-Identifier: GPL-2.0-or-later
// The SQL that selects a query's runs.
#pragma once

#include "common/store/question.h"

// Appends a whole statement. Its columns are the query's fields, or else run, job_id and uid.
void select_append_list(const struct question *question, sqlite3_str *sql);

// Appends "FROM ... AS jobs WHERE ...", for a statement that reads all of them in any order.
void select_append_runs(const struct question *question, sqlite3_str *sql, const Filter *filter);
