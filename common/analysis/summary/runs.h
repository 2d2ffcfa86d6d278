// SPDX-License-Identifier: GPL-2.0-or-later
// Sorts the records and reports of one job id and user into runs. A job id does not identify a run,
// as a requeue repeats it and ids wrap. A node does not know which run it reports on, so reports
// are assigned by time.
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// How far a node's corrected clock may be from the controller's.
#define CLOCK_SLACK_MS (3 * SECOND_MS)

struct runs {
    Run *list; // oldest first
    size_t count;
};

// `messages` holds all the records and reports; their order does not affect the result, which
// points to them. Returns -1 when memory runs out.
int runs_assign(struct arena *arena, const Run *messages, struct runs *runs);

// For a job that never started, its end.
static inline int64_t record_start_ms(const Record *record)
{
    return (record->has_start_time ? record->start_time : record->end_time) * SECOND_MS;
}
