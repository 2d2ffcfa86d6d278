// SPDX-License-Identifier: GPL-2.0-or-later
// The ledgers that the outbox keeps open from one pass to the next, since mapping one costs more
// than encoding it.
#pragma once

#include <sys/queue.h>

#include "plugins/spank/agent/ledgers.h"

// Zeroed at first.
LIST_HEAD(open_ledgers, open_ledger);

// The inode tells a file from an earlier one of its name. The result lasts until a sweep that
// closes it. NULL unless the file is a valid ledger of this layout.
struct ledger_file *open_ledgers_get(struct open_ledgers *ledgers, const char *path, ino_t inode);

// Closes those that were not asked for since the last sweep.
void open_ledgers_sweep(struct open_ledgers *ledgers);
