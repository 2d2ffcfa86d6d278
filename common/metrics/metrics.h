// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff measures of a job on a node. One table drives merging, the store's columns and the
// JSON.
#pragma once

#include <math.h>

#include "common/util/base.h"

// These numbers are in messages and stores: only append.
enum metric {
    METRIC_CPU,
    METRIC_CPU_USER,
    METRIC_CPU_SYSTEM,
    METRIC_CPU_MEGACYCLES, // CPU time at the frequency of the moment
    METRIC_MEMORY,
    METRIC_MEMORY_PEAK,
    METRIC_MEMORY_BOUND,
    METRIC_MEMORY_WITH_CACHE,
    METRIC_MEMORY_OVER_TIME,
    METRIC_CACHE,
    METRIC_MAPPED,
    METRIC_SWAP,
    METRIC_VIRTUAL,
    METRIC_OOM_KILLS,
    METRIC_READ,
    METRIC_WRITTEN,
    METRIC_STORAGE_READ,
    METRIC_STORAGE_WRITTEN,
    METRIC_STORAGE_DISCARDED, // written, but deleted before it reached storage
    METRIC_PROCESSES,
    METRIC_THREADS,
    METRIC_CPU_STALL,
    METRIC_MEMORY_STALL,
    METRIC_IO_STALL,
    METRIC_MINOR_FAULTS,
    METRIC_MAJOR_FAULTS,
    METRIC_REFAULTS,
    METRIC_VOLUNTARY_SWITCHES,
    METRIC_FORCED_SWITCHES,
    METRIC_NODE_LOAD,
    METRIC_NODE_FREE,
    METRIC_PAGE_TABLES,
    METRIC_HUGETLB,       // in use, and not charged to the job's cgroup
    METRIC_KERNEL_UNTOLD, // on cgroup v1: kernel memory that may or may not be reclaimable
    METRIC_LAZY_FREE,     // given back with MADV_FREE, and perhaps in use again
    METRIC_CPU_TAKEN,     // time in which threads waited for a CPU that ran none of the job's
    METRIC_COUNT
};

// The unit of METRIC_MEMORY_OVER_TIME. 64 bits of it hold 100 TiB for years.
#define MEMORY_OVER_TIME_BYTE_SECONDS 1024.0

// A job that reads and writes this much may be held up by it.
#define HEAVY_IO_BYTES_PER_SECOND (10.0 * MIB)

// A node is idle below both of these, and a GPU below the third.
#define IDLE_CORES 0.1
#define IDLE_BYTES_PER_SECOND (100.0 * KIB)
#define GPU_WORK_SHARE 0.01

enum metric_kind {
    COUNTER,   // adds up over time; a series shows its rate
    GAUGE,     // a total or a bucket keeps its highest value
    LEVEL,     // a gauge that is the sum of what the running steps have
    LOW_GAUGE, // a bucket keeps its lowest value
};

struct label {
    const char *name, *help; // NULL if it is not shown
};

struct metric_info {
    enum metric_kind kind;
    double scale; // from the integer that is measured to the unit that is shown
    struct label total, series;
};

extern const struct metric_info metrics[METRIC_COUNT];

// There is a place for every metric to come, so that releases with more and with fewer of them can
// share a ledger.
#define METRICS_MAX 64

struct values {
    uint64_t known; // a METRIC_BIT for each
    uint64_t of[METRICS_MAX];
};

#define METRIC_BIT(metric) (UINT64_C(1) << (metric))
#define FOR_EACH_METRIC(each) for (enum metric each = 0; (each) < METRIC_COUNT; (each)++)

static inline bool values_has(const struct values *values, enum metric metric)
{
    return values->known & METRIC_BIT(metric);
}

static inline void values_set(struct values *values, enum metric metric, uint64_t value)
{
    values->known |= METRIC_BIT(metric);
    values->of[metric] = value;
}

// The one merge rule, for two stretches of time.
uint64_t metric_join(enum metric_kind kind, uint64_t a, uint64_t b);
void values_join(struct values *into, const struct values *other);

// In the unit that is shown; NAN if unknown.
double values_shown(const struct values *values, enum metric metric);

static inline double to_4_places(double number)
{
    return round(number * 1e4) / 1e4;
}

// What a bucket that covers that many seconds shows.
double metric_in_series(enum metric metric, double measured, double seconds);

// Whether a metric's series is in whole numbers, such as bytes.
bool metric_series_is_whole(enum metric metric);

// Moves `last` on to a cumulative reading. Returns what the counters gained, and the gauges as
// read. A counter that is lower than before gains nothing.
struct values values_advance(struct values *last, const struct values *reading);

struct values values_only(const struct values *values, uint64_t wanted);
