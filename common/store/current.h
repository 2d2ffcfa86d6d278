// SPDX-License-Identifier: GPL-2.0-or-later
// Makes lists agree with reports while a store's rows are from another release.
//
// A report is worked out from the messages each time, but lists and totals read the table `jobs`.
// In an old copy, or until the rebuild gets to them, its rows may differ from what this release
// derives. So the rows that a query selects are derived again, into temporary tables.
#pragma once

#include "common/store/question.h"

// The most that is derived for one query, counted in nodes of runs. It takes a second or two.
#define CURRENT_NODES_MAX 20000

// Points the question to the tables from which to read its runs. Returns false if there are too
// many to derive, so that stale rows must do. Call it within the query's transaction.
bool current_rows(struct question *question, int64_t now_ms);
