// SPDX-License-Identifier: GPL-2.0-or-later
// Finds how other runs of the same owner and name went, for Run.namesakes.
#pragma once

#include "common/store/sql.h"
#include "common/util/buffer.h"

#define NAMESAKE_FAILURES_MAX 16

// What one answer has looked up so far. Zeroed to begin with, but for the viewer.
struct namesakes {
    struct viewer viewer;
    struct family_failures *cache;
    struct buffer derived_uids; // of int64_t: the owners that a stand-in table has rows for
};

// Sets the namesakes of `message`, which is the run with that id, to those that the viewer may see.
// They are in the arena.
void namesakes_find(struct store *store, struct namesakes *namesakes, int64_t run,
                    struct arena *arena, Run *message);

void namesakes_free(struct namesakes *namesakes);
