// SPDX-License-Identifier: GPL-2.0-or-later
// Sorts the records and reports of one job id and user into runs. A job id names no run: requeues
// repeat it, and ids wrap. Reports cannot name theirs either, so they are assigned by time.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// How far a node's corrected clock may be from the controller's.
#define CLOCK_SLACK_MS (3 * SECOND_MS)

struct runs {
    Run *list; // oldest first
    size_t count;
};

// The result depends on which facts there are, not on their order. Returns -1 when memory runs out.
int runs_assign(struct arena *arena, const Run *facts, struct runs *runs);

// For a job that never started, its end.
static inline int64_t record_start_ms(const Record *record)
{
    return (record->has_start_time ? record->start_time : record->end_time) * SECOND_MS;
}
