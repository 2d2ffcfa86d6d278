// SPDX-License-Identifier: GPL-2.0-or-later
// Reading and joining series as they are in messages.
#pragma once

#include "common/metrics/cells.h"
#include "common/wire/values.h"

// No series but the node's own is longer than this.
#define DETAIL_BUCKETS_MAX 256

// The part of a bucket that readings cover. Times count from the report's start.
struct span {
    int64_t from_ms, to_ms;
};

// Accepts NULL.
size_t buckets_count(const Series *series);

// Cuts the bucket to `covered`. Returns false if nothing is left.
bool buckets_span(const Series *series, size_t bucket, struct span covered, struct span *span);

// NAN if unknown.
double buckets_value(const Series *series, size_t bucket, uint32_t column);

// A report holds its series only from where they changed. This puts an earlier report's buckets in
// front. It changes nothing that `later` points to. Returns -1 when memory runs out.
int report_carry_over(struct arena *arena, const Report *earlier, Report *later);

// Unlinks the series of cores, processes and GPUs.
void report_drop_detail_series(Report *report);

// Unlinks all of its series, and marks it so.
void report_cut_series(Report *report);
