// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff measures. One table drives merging, the store's columns and the JSON.
#pragma once

#include "common/arena.h"
#include "common/model/messages.pb-c.h"

// These numbers are in messages and stores: only append.
enum metric {
    METRIC_CPU,
    METRIC_MEMORY,
    METRIC_MEMORY_PEAK,
    METRIC_MEMORY_BOUND,
    METRIC_MEMORY_WITH_CACHE,
    METRIC_COUNT
};

enum metric_kind {
    COUNTER, // adds up over time; a series shows its rate
    GAUGE,   // its total is its highest value, as is its value in a bucket
};

struct metric_info {
    enum metric_kind kind;
    double scale; // from the integer that is measured to the unit that is shown
    const char *name, *help;
    const char *series_name, *series_help; // NULL if it has no series
};

extern const struct metric_info metrics[METRIC_COUNT];

struct values {
    uint64_t known; // a bit for each metric
    uint64_t of[METRIC_COUNT];
};

#define FOR_EACH_METRIC(metric) for (enum metric metric = 0; (metric) < METRIC_COUNT; (metric)++)

static inline bool values_has(const struct values *values, enum metric metric)
{
    return values->known >> metric & 1;
}

static inline void values_set(struct values *values, enum metric metric, uint64_t value)
{
    values->known |= UINT64_C(1) << metric;
    values->of[metric] = value;
}

// In the unit that is shown; NAN if unknown.
double values_shown(const struct values *values, enum metric metric);

// What a bucket that covers that many seconds shows; NAN if unknown.
double values_in_series(const struct values *bucket, enum metric metric, double seconds);

// Whether a metric's series is in whole numbers, such as bytes.
bool metric_series_is_whole(enum metric metric);

// Joins two stretches of time: counters add up, gauges keep the higher.
void values_join(struct values *into, const struct values *other);

// Moves `last` on to a cumulative reading. Returns what the counters gained, and the gauges as
// read. A counter that is lower than before gains nothing.
struct values values_advance(struct values *last, const struct values *reading);

Values *values_encode(struct arena *arena, const struct values *values);
struct values values_decode(const Values *message);
