// SPDX-License-Identifier: GPL-2.0-or-later
// How hard a node's CPUs, its I/O or a GPU have worked lately, and since when they have been idle.
// The series cannot tell that, since a long job's buckets are hours wide.
#pragma once

#include "common/util/base.h"

#define ACTIVITY_MARKS 12

struct activity_mark {
    int64_t ms;
    uint64_t amount; // counted up to then
};

struct activity {
    struct activity_mark latest, marks[ACTIVITY_MARKS]; // the newest first
    int64_t busy_ms;                                    // when it last worked
    double burst_ms; // the work above the idle level, as time at that level
};

// Forgets all before that moment, from which it then counts as idle at the earliest.
void activity_restart(struct activity *activity, int64_t ms);

// Enters what was gained up to `to_ms`. Less than `idle_per_ms` is idle, and so is a burst of less
// than a minute at that level, such as a monitor's.
void activity_count(struct activity *activity, uint64_t gain, int64_t to_ms, double idle_per_ms);

// The gain for each millisecond of the last RECENT_MS or a little less, but at least since the
// reading before. NAN if no time has been counted.
double activity_rate(const struct activity *activity);
