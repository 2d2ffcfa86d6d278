// SPDX-License-Identifier: GPL-2.0-or-later
// A time series of bounded length, with any number of columns. Buckets start at multiples of their
// width on the wall clock, so nodes line up, and the width doubles whenever the buckets run out.
// Most jobs are short, so a series may use only some of its buckets at first, and more after each
// doubling.
#pragma once

#include "common/metrics/cells.h"

#define SERIES_KINDS_MAX 64

struct series_shape {
    uint32_t capacity, columns;
    uint32_t kind_count; // the kinds repeat along the columns
    uint8_t kinds[SERIES_KINDS_MAX];
};

// Holds no pointer, since processes share it. The buckets follow it in memory.
struct series {
    struct series_shape shape;
    int64_t from_ms, width_ms;
    uint32_t count, doublings;
};

// Some columns' part of a reading: what the counters gained over from..to, and the gauges at `to`.
struct series_change {
    int64_t from_ms, to_ms;
    uint32_t first_column, columns;
    const cell_t *cells;
    uint64_t revision;
};

size_t series_size(const struct series_shape *shape);
void series_init(struct series *series, const struct series_shape *shape, int64_t start_ms,
                 int64_t width_ms);

// Counters are spread evenly over the buckets that the change spans.
void series_add(struct series *series, const struct series_change *change);

cell_t series_cell(const struct series *series, uint32_t bucket, uint32_t column);
uint64_t series_revision(const struct series *series, uint32_t bucket); // of its last change
void series_clear_column(struct series *series, uint32_t column);

// Narrows the buckets for a step that samples more often, if start..now still fits.
void series_narrow(struct series *series, int64_t width_ms, int64_t start_ms, int64_t now_ms,
                   uint64_t revision);
