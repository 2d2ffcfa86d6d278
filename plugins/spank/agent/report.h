// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger as a message.
#pragma once

#include "common/wire/values.h"
#include "plugins/spank/ledger/ledger.h"

// A GPU that has not been read for this long has a driver that hangs.
#define GPU_HUNG_MS (20 * SECOND_MS)

// Keeps the record for the ledger's reports, unless it is too long.
void ledger_set_record(struct ledger *ledger, const Record *record);

// A Request with a copy of that list. NULL when memory runs out.
Request *request_of_reports(struct arena *arena, Report *const *reports, size_t count);

// Nothing may change the ledger meanwhile. Both return NULL when memory runs out.
Profile *ledger_profile(struct arena *arena, const struct ledger *ledger);
Report *ledger_report(struct arena *arena, const struct ledger *ledger, int64_t wall_ms,
                      int64_t monotonic_ms);

// The samples and the environment, and the last minutes, each from the file of its name. The
// report must have its GPUs. They return -1 when memory runs out.
int report_add_programs(struct arena *arena, const struct ledger *ledger, Report *report);
int report_add_recent(struct arena *arena, const struct ledger *ledger, Report *report);
