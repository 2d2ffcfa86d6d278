// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/series.h"

#include <stdlib.h>
#include <string.h>

static struct bucket *buckets_of(const struct series *series)
{
    return (struct bucket *)(series + 1);
}

size_t series_size(uint32_t capacity)
{
    return sizeof(struct series) + capacity * sizeof(struct bucket);
}

void series_init(struct series *series, uint32_t capacity, int64_t start_ms, int64_t width_ms)
{
    *series = (struct series){
        .from_ms = start_ms - start_ms % width_ms, .width_ms = width_ms, .capacity = capacity};
}

static int64_t index_at(const struct series *series, int64_t ms)
{
    return ms < series->from_ms ? 0 : (ms - series->from_ms) / series->width_ms;
}

static void double_width(struct series *series, uint64_t revision)
{
    struct bucket *buckets = buckets_of(series);
    uint32_t shift = series->from_ms % (2 * series->width_ms) != 0;

    for (uint32_t i = 0; i < series->count; i++) {
        struct values values = buckets[i].values;
        struct bucket *wide = &buckets[(i + shift) / 2];
        buckets[i] = (struct bucket){0};
        values_join(&wide->values, &values);
        wide->revision = revision;
    }
    series->from_ms -= shift * series->width_ms;
    series->width_ms *= 2;
    series->count = series->count ? (series->count - 1 + shift) / 2 + 1 : 0;
}

static struct values *touch(struct series *series, int64_t index, uint64_t revision)
{
    struct bucket *buckets = buckets_of(series);

    while (series->count <= index)
        buckets[series->count++] = (struct bucket){.revision = revision};
    buckets[index].revision = revision;
    return &buckets[index].values;
}

// How much of an amount that accrued over from..to had accrued by `until`.
static uint64_t accrued(uint64_t amount, int64_t from, int64_t to, int64_t until)
{
    if (until >= to)
        return amount;
    if (until <= from)
        return 0;
    return MIN(amount, (uint64_t)((double)amount * (double)(until - from) / (double)(to - from)));
}

// Gauges go to the buckets from `gauges_from` on.
static void spread(struct series *series, int64_t from, int64_t to, int64_t gauges_from,
                   const struct values *change, uint64_t revision)
{
    // A stretch that ends on a bucket's edge does not open the next bucket.
    int64_t last_ms = MAX(from, to - 1);

    while (index_at(series, last_ms) >= series->capacity)
        double_width(series, revision);

    int64_t first = index_at(series, from), last = index_at(series, last_ms);
    for (int64_t index = first; index <= last; index++) {
        int64_t start = series->from_ms + index * series->width_ms, end = start + series->width_ms;
        struct values share = {0};
        FOR_EACH_METRIC (metric) {
            uint64_t value = change->of[metric];
            if (!values_has(change, metric) || !metrics[metric].series_name)
                continue;
            if (metrics[metric].kind == COUNTER)
                values_set(&share, metric,
                           accrued(value, from, to, end) -
                               (index == first ? 0 : accrued(value, from, to, start)));
            else if (index >= MIN(last, index_at(series, gauges_from)))
                values_set(&share, metric, value);
        }
        values_join(touch(series, index, revision), &share);
    }
}

void series_add(struct series *series, int64_t from_ms, int64_t to_ms, const struct values *change,
                uint64_t revision)
{
    // A tick comes just after a bucket's edge, and speaks for the bucket that it closes too.
    int64_t just_before = to_ms - series->width_ms / 2;
    spread(series, MIN(from_ms, to_ms), to_ms, just_before, change, revision);
}

void series_narrow(struct series *series, int64_t width_ms, int64_t start_ms, int64_t now_ms,
                   uint64_t revision)
{
    if (width_ms >= series->width_ms || (now_ms - start_ms) / width_ms >= series->capacity / 2)
        return;
    size_t size = series_size(series->count);
    struct series *wide = malloc(size);
    if (!wide)
        return;

    memcpy(wide, series, size);
    series_init(series, wide->capacity, start_ms, width_ms);
    for (uint32_t i = 0; i < wide->count; i++) {
        int64_t edge = wide->from_ms + i * wide->width_ms, from = MAX(edge, start_ms);
        int64_t to = MAX(from, MIN(edge + wide->width_ms, now_ms));
        spread(series, from, to, from, &buckets_of(wide)[i].values, revision);
    }
    free(wide);
}

Series *series_encode(struct arena *arena, const struct series *series, uint64_t revision,
                      int64_t start_ms)
{
    const struct bucket *buckets = buckets_of(series);
    uint32_t first = 0;

    while (first < series->count && buckets[first].revision <= revision)
        first++;

    Series *message = arena_message(arena, &series__descriptor);
    if (!message || !(message->buckets = arena_array(arena, series->count - first, sizeof(void *))))
        return NULL;
    message->from_ms = series->from_ms + first * series->width_ms - start_ms;
    message->width_ms = series->width_ms;
    for (uint32_t i = first; i < series->count; i++)
        if (!(message->buckets[message->n_buckets++] = values_encode(arena, &buckets[i].values)))
            return NULL;
    return message;
}
