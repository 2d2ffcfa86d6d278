// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/activity.h"

#include <math.h>
#include <string.h>

#include "common/wire/pace.h"

#define MARK_MS (RECENT_MS / ACTIVITY_MARKS)
#define BURST_MS ((double)MINUTE_MS)

// The steps' readings of one tick come within this time, and no mark must part them.
#define TICK_SPREAD_MS (SECOND_MS / 2)

void activity_restart(struct activity *activity, int64_t ms)
{
    *activity = (struct activity){.latest.ms = ms, .busy_ms = ms, .burst_ms = BURST_MS};
    for (size_t i = 0; i < ACTIVITY_MARKS; i++)
        activity->marks[i] = activity->latest;
}

void activity_count(struct activity *activity, uint64_t gain, int64_t to_ms, double idle_per_ms)
{
    struct activity_mark *latest = &activity->latest, *marks = activity->marks;
    int64_t passed_ms = MAX(to_ms - latest->ms, 0);

    if (passed_ms > TICK_SPREAD_MS && latest->ms - marks->ms >= MARK_MS - TICK_SPREAD_MS) {
        memmove(marks + 1, marks, (ACTIVITY_MARKS - 1) * sizeof *marks);
        *marks = *latest;
    }
    latest->ms += passed_ms;
    latest->amount += gain;

    double burst_ms = activity->burst_ms + (double)gain / idle_per_ms - (double)passed_ms;
    activity->busy_ms = burst_ms > BURST_MS ? latest->ms : activity->busy_ms;
    activity->burst_ms = MIN(MAX(burst_ms, 0), BURST_MS);
}

double activity_rate(const struct activity *activity)
{
    const struct activity_mark *latest = &activity->latest, *from = activity->marks;

    while (from < activity->marks + ACTIVITY_MARKS - 1 &&
           latest->ms - from[1].ms <= RECENT_MS + TICK_SPREAD_MS)
        from++;
    return latest->ms > from->ms
               ? (double)(latest->amount - from->amount) / (double)(latest->ms - from->ms)
               : NAN;
}
