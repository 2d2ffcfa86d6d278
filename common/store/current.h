// SPDX-License-Identifier: GPL-2.0-or-later
// Makes lists agree with reports while a store's rows are from another release.
//
// A report is worked out from the messages each time, but lists and totals read the table `jobs`.
// In an old copy, or until the rebuild gets to them, its rows may differ from what this release
// derives. So the rows that a query selects are derived again, into a temporary table.
#pragma once

#include "common/store/sql.h"

// The most that is derived for one query, counted in nodes of runs. It takes a second or two.
#define CURRENT_NODES_MAX 20000

// Returns the name of the table from which to read that query's runs. If there are too many to
// derive, it returns "jobs" and sets `is_stale`. Call it within the query's transaction.
const char *current_jobs(struct store *store, const Filter *filter, struct viewer viewer,
                         int64_t now_ms, bool *is_stale);
