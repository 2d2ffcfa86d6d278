// SPDX-License-Identifier: GPL-2.0-or-later
// One transaction of the writer.
#pragma once

#include "common/store/fresh.h"

struct work {
    const struct delivery *deliveries;
    const struct ledger_id *ledgers; // to be taken from the journal
    const struct run_id *runs;       // whose rows are due
    size_t delivery_count, ledger_count, run_count;
};

// As store_add.
int deliver_work(struct store *store, const struct work *work, int64_t now_ms,
                 struct failure *failure);
