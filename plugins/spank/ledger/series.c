// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/series.h"

#include <stdlib.h>
#include <string.h>

#include "common/wire/pace.h"

// The narrowest buckets may fill at least this part of the capacity.
#define FIRST_ROOM_DIVISOR 8

struct bucket {
    uint64_t revision; // of its last change
    cell_t cells[];
};

static size_t bucket_size(const struct series_shape *shape)
{
    return sizeof(struct bucket) + shape->columns * sizeof(cell_t);
}

static struct bucket *bucket_at(const struct series *series, int64_t index)
{
    return (struct bucket *)((char *)(series + 1) + (size_t)index * bucket_size(&series->shape));
}

size_t series_size(const struct series_shape *shape)
{
    return sizeof(struct series) + shape->capacity * bucket_size(shape);
}

void series_init(struct series *series, const struct series_shape *shape, int64_t start_ms,
                 int64_t width_ms)
{
    *series = (struct series){*shape, start_ms - start_ms % width_ms, width_ms, 0, 0};
}

cell_t series_cell(const struct series *series, uint32_t bucket, uint32_t column)
{
    return bucket_at(series, bucket)->cells[column];
}

uint64_t series_revision(const struct series *series, uint32_t bucket)
{
    return bucket_at(series, bucket)->revision;
}

static int64_t index_at(const struct series *series, int64_t ms)
{
    return ms < series->from_ms ? 0 : (ms - series->from_ms) / series->width_ms;
}

static enum metric_kind kind_of(const struct series *series, uint32_t column)
{
    return series->shape.kinds[column % series->shape.kind_count];
}

static void join(const struct series *series, struct bucket *bucket, uint32_t column, cell_t cell)
{
    bucket->cells[column] = cell_join(kind_of(series, column), bucket->cells[column], cell);
}

static int64_t first_room(const struct series_shape *shape, int64_t width_ms)
{
    // The first bucket and the last are only partly used.
    return MIN(MAX(FULL_DETAIL_MS / width_ms + 2, shape->capacity / FIRST_ROOM_DIVISOR),
               shape->capacity);
}

// Each doubling brings half as many buckets again.
static int64_t room_of(const struct series *series)
{
    uint32_t doublings = MIN(series->doublings, 62);
    int64_t room = first_room(&series->shape, MAX(series->width_ms >> doublings, 1));

    for (; doublings > 0 && room < series->shape.capacity; doublings--)
        room += room / 2;
    return MIN(room, series->shape.capacity);
}

static void double_width(struct series *series, uint64_t revision)
{
    uint32_t shift = series->from_ms % (2 * series->width_ms) != 0;

    for (uint32_t i = 0; i < series->count; i++) {
        struct bucket *narrow = bucket_at(series, i), *wide = bucket_at(series, (i + shift) / 2);
        wide->revision = revision;
        for (uint32_t column = 0; column < series->shape.columns; column++) {
            cell_t cell = narrow->cells[column];
            narrow->cells[column] = CELL_UNKNOWN;
            join(series, wide, column, cell);
        }
    }
    series->from_ms -= shift * series->width_ms;
    series->width_ms *= 2;
    series->doublings++;
    series->count = series->count ? (series->count - 1 + shift) / 2 + 1 : 0;
}

static struct bucket *touch(struct series *series, int64_t index, uint64_t revision)
{
    for (; series->count <= index; series->count++) {
        memset(bucket_at(series, series->count), 0, bucket_size(&series->shape));
        bucket_at(series, series->count)->revision = revision;
    }
    bucket_at(series, index)->revision = revision;
    return bucket_at(series, index);
}

// How much of an amount that accrued over the change had accrued by then.
static uint64_t accrued(uint64_t amount, const struct series_change *change, int64_t by_ms)
{
    if (by_ms >= change->to_ms)
        return amount;
    if (by_ms <= change->from_ms)
        return 0;
    double share = (double)(by_ms - change->from_ms) / (double)(change->to_ms - change->from_ms);
    return MIN(amount, (uint64_t)((double)amount * share + 0.5));
}

// Gauges go to the buckets from `gauges_from_ms` on.
static void spread(struct series *series, const struct series_change *change,
                   int64_t gauges_from_ms)
{
    // A stretch that ends on a bucket's edge does not open the next bucket.
    int64_t last_ms = MAX(change->from_ms, change->to_ms - 1);

    while (index_at(series, last_ms) >= room_of(series))
        double_width(series, change->revision);

    int64_t first = index_at(series, change->from_ms), last = index_at(series, last_ms);
    for (int64_t index = first; index <= last; index++) {
        struct bucket *bucket = touch(series, index, change->revision);
        int64_t edge = series->from_ms + index * series->width_ms;
        for (uint32_t i = 0; i < change->columns; i++) {
            uint32_t column = change->first_column + i;
            cell_t cell = change->cells[i];
            if (cell != CELL_UNKNOWN && kind_of(series, column) == COUNTER)
                cell = cell_of(accrued(cell - 1, change, edge + series->width_ms) -
                               (index == first ? 0 : accrued(cell - 1, change, edge)));
            else if (index < MIN(last, index_at(series, gauges_from_ms)))
                cell = CELL_UNKNOWN;
            join(series, bucket, column, cell);
        }
    }
}

void series_add(struct series *series, const struct series_change *change)
{
    struct series_change ordered = *change;

    ordered.from_ms = MIN(change->from_ms, change->to_ms);
    // A tick comes just after a bucket's edge, and speaks for the bucket that it closes too.
    spread(series, &ordered, change->to_ms - series->width_ms / 2);
}

void series_clear_column(struct series *series, uint32_t column)
{
    for (uint32_t i = 0; i < series->count; i++)
        bucket_at(series, i)->cells[column] = CELL_UNKNOWN;
}

void series_narrow(struct series *series, int64_t width_ms, int64_t start_ms, int64_t now_ms,
                   uint64_t revision)
{
    if (width_ms >= series->width_ms ||
        (now_ms - start_ms) / width_ms >= first_room(&series->shape, width_ms) / 2)
        return;
    size_t size = sizeof *series + series->count * bucket_size(&series->shape);
    struct series *wide = malloc(size);
    if (!wide)
        return;

    memcpy(wide, series, size);
    series_init(series, &wide->shape, start_ms, width_ms);
    for (uint32_t i = 0; i < wide->count; i++) {
        int64_t edge = wide->from_ms + i * wide->width_ms, from = MAX(edge, start_ms);
        const struct series_change change = {
            .from_ms = from,
            .to_ms = MAX(from, MIN(edge + wide->width_ms, now_ms)),
            .columns = wide->shape.columns,
            .cells = bucket_at(wide, i)->cells,
            .revision = revision,
        };
        spread(series, &change, from);
    }
    free(wide);
}
