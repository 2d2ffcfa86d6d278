// SPDX-License-Identifier: GPL-2.0-or-later
// Finds where a report belongs in the store, and the form in which it is kept.
#pragma once

#include "common/store/fresh.h"

// A ledger's row in the table `reports`.
struct ledger_row {
    int64_t report; // 0 if there is none
    uint64_t revision;
    struct run_id run; // with the ledger's own start
    bool is_live;      // its run is RUNNING or SUSPENDED
};

struct ledger_row filing_find(struct store *store, struct ledger_id id);

struct filing {
    struct ledger_row row;
    Report report; // on the collector's clock; it shares its parts with the one that came
    // It only brings a running job's figures up to date, and cannot change which runs there are.
    bool is_progress;
};

void filing_prepare(struct store *store, struct arena *arena, const Report *report,
                    int64_t clock_error_ms, struct filing *filing);
