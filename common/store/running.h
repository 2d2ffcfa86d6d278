// SPDX-License-Identifier: GPL-2.0-or-later
// How the collector takes running jobs' reports without rewriting their rows for each. A report is
// appended to the journal, and its run's rows are worked out in memory. The tables catch up later.
#pragma once

#include "common/store/store.h"

// The longest that a report stays out of the tables. It must be under SILENCE_MS.
#define JOURNAL_MAX_MS (45 * MINUTE_MS)

// The journal and the rows in memory, which all handles on the store at that path share. NULL when
// memory runs out.
struct running *running_make(const char *path);
void running_free(struct running *running);

// Once the writer has closed the store: deletes the journal's files, unless a ledger waits in them.
void running_clean_up(struct running *running);

// Gives a handle the latest reports. A writer's call reads the journal's files at first, and after
// the store has been replaced; until then readers get none. After -1 the writer must be closed.
int store_attach(struct store *store, struct running *running, struct failure *failure);

// Makes safe those reports that need not go into the tables now. Each of `rests` becomes a copy of
// a delivery's request without them, which is for store_add; its reports may be put in another
// order. Returns -1 if the journal has failed, and then leaves all to store_add.
int store_journal(struct store *store, const struct delivery *deliveries, size_t count,
                  int64_t now_ms, Request *rests, struct failure *failure);

// Works out the rows that were put off. It takes into the tables those ledgers that have waited for
// JOURNAL_MAX_MS, or else up to `early_count` of those that have waited longest. It does a bounded
// amount of work, and sets *has_more if more is due at once. It returns as store_add does.
int store_catch_up(struct store *store, int64_t now_ms, size_t early_count, bool *has_more,
                   struct failure *failure);
