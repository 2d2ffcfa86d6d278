// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/metrics.h"

#include <assert.h>
#include <math.h>

static_assert(METRIC_COUNT <= 64, "struct values has 64 bits to tell what is known");

#define MICRO 1e-6

const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_CPU] = {COUNTER, MICRO, "cpu_seconds", "CPU time, without slurmstepd's own",
                    "cpu_cores", "CPUs busy, on average"},
    [METRIC_MEMORY] = {GAUGE, 1, "memory_sampled_peak_bytes",
                       "the most memory that a reading saw, without page cache", "memory_bytes",
                       "the most memory read, without page cache"},
    [METRIC_MEMORY_PEAK] = {GAUGE, 1, "memory_peak_bytes",
                            "the most memory needed, with spikes between readings", NULL, NULL},
    [METRIC_MEMORY_BOUND] = {GAUGE, 1, "memory_peak_bound_bytes",
                             "the most that the peak can have been", NULL, NULL},
    [METRIC_MEMORY_WITH_CACHE] = {GAUGE, 1, "memory_peak_with_cache_bytes",
                                  "the kernel's high-water mark, page cache included", NULL, NULL},
};

double values_shown(const struct values *values, enum metric metric)
{
    return values_has(values, metric) ? (double)values->of[metric] * metrics[metric].scale : NAN;
}

bool metric_series_is_whole(enum metric metric)
{
    return metrics[metric].scale >= 1;
}

double values_in_series(const struct values *bucket, enum metric metric, double seconds)
{
    double value = values_shown(bucket, metric) / (metrics[metric].kind == COUNTER ? seconds : 1);
    return metric_series_is_whole(metric) ? round(value) : round(value * 1e4) / 1e4;
}

void values_join(struct values *into, const struct values *other)
{
    FOR_EACH_METRIC (metric) {
        uint64_t a = into->of[metric], b = other->of[metric];
        if (values_has(other, metric))
            values_set(into, metric, metrics[metric].kind == COUNTER ? a + b : MAX(a, b));
    }
}

struct values values_advance(struct values *last, const struct values *reading)
{
    struct values change = {0};

    FOR_EACH_METRIC (metric) {
        if (!values_has(reading, metric))
            continue;
        uint64_t before = last->of[metric], now = reading->of[metric], high = MAX(before, now);
        values_set(&change, metric, metrics[metric].kind == COUNTER ? high - before : now);
        values_set(last, metric, high);
    }
    return change;
}

Values *values_encode(struct arena *arena, const struct values *values)
{
    size_t count = (size_t)__builtin_popcountll(values->known);
    Values *message = arena_message(arena, &values__descriptor);

    if (!message || !(message->values = arena_array(arena, count, sizeof(uint64_t))))
        return NULL;
    message->known = values->known;
    FOR_EACH_METRIC (metric)
        if (values_has(values, metric))
            message->values[message->n_values++] = values->of[metric];
    return message;
}

struct values values_decode(const Values *message)
{
    struct values values = {0};
    size_t next = 0;

    FOR_EACH_METRIC (metric)
        if (message && message->known >> metric & 1 && next < message->n_values)
            values_set(&values, metric, message->values[next++]);
    return values;
}
