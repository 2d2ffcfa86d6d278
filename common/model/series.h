// SPDX-License-Identifier: GPL-2.0-or-later
// A time series of bounded length. Buckets start at multiples of their width on the wall clock,
// so nodes line up, and the width doubles whenever the buckets run out.
#pragma once

#include "common/model/metrics.h"

struct bucket {
    uint64_t revision; // of its last change
    struct values values;
};

// Holds no pointer, since processes share it. `capacity` buckets follow it in memory.
struct series {
    int64_t from_ms, width_ms;
    uint32_t count, capacity;
};

size_t series_size(uint32_t capacity);
void series_init(struct series *series, uint32_t capacity, int64_t start_ms, int64_t width_ms);

// Spreads what the counters gained evenly over from..to. The gauges were read at `to`.
void series_add(struct series *series, int64_t from_ms, int64_t to_ms, const struct values *change,
                uint64_t revision);

// Narrows the buckets for a step that samples more often, if start..now still fits.
void series_narrow(struct series *series, int64_t width_ms, int64_t start_ms, int64_t now_ms,
                   uint64_t revision);

// The buckets from the first one that changed after `revision`, with times counted from start_ms.
Series *series_encode(struct arena *arena, const struct series *series, uint64_t revision,
                      int64_t start_ms);
