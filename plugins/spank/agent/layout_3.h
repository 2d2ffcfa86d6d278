// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger of jobeff 0.1, whose steps may outlast an upgrade.
#pragma once

#include "plugins/spank/ledger/ledger.h"

// Returns it in today's layout, for the caller to check and free, and sets *size to match. NULL if
// it is too short, or when memory runs out.
struct ledger *ledger_from_layout_3(const void *bytes, size_t *size);
