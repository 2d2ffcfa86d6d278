// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/metrics/metrics.h"

#include <assert.h>

static_assert(METRIC_COUNT <= METRICS_MAX, "struct values has 64 bits to tell what is known");

#define MICRO 1e-6
#define MILLI 1e-3

// clang-format off
const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_CPU] = {COUNTER, MICRO,
        {"cpu_seconds", "CPU time, without slurmstepd's own"},
        {"cpu_cores", "CPUs busy, on average"}},
    [METRIC_CPU_USER] = {COUNTER, MICRO,
        {"cpu_user_seconds", "CPU time in the programs' own code"},
        {"cpu_user_cores", "CPUs busy in the programs' own code"}},
    [METRIC_CPU_SYSTEM] = {COUNTER, MICRO,
        {"cpu_system_seconds", "CPU time in the kernel"},
        {"cpu_system_cores", "CPUs busy in the kernel"}},
    [METRIC_CPU_MEGACYCLES] = {COUNTER, 1, {0}, {0}},

    [METRIC_MEMORY] = {GAUGE, 1,
        {"memory_sampled_peak_bytes", "the most memory that a reading saw, without page cache"},
        {"memory_bytes", "the most memory read, without page cache"}},
    [METRIC_MEMORY_PEAK] = {GAUGE, 1,
        {"memory_peak_bytes", "the most memory needed, with spikes between readings"}, {0}},
    [METRIC_MEMORY_BOUND] = {GAUGE, 1,
        {"memory_peak_bound_bytes", "the most that the peak can have been"}, {0}},
    [METRIC_MEMORY_WITH_CACHE] = {GAUGE, 1,
        {"memory_peak_with_cache_bytes", "the kernel's high-water mark, page cache included"}, {0}},
    [METRIC_MEMORY_OVER_TIME] = {COUNTER, MEMORY_OVER_TIME_BYTE_SECONDS, {0},
        {"memory_average_bytes", "memory on average, without page cache"}},
    [METRIC_CACHE] = {GAUGE, 1,
        {"cache_peak_bytes", "the most page cache that a reading saw"},
        {"cache_bytes", "page cache and other reclaimable memory"}},
    [METRIC_MAPPED] = {GAUGE, 1,
        {"mapped_peak_bytes", "the most page cache that programs had mapped"}, {0}},
    [METRIC_SWAP] = {GAUGE, 1,
        {"swap_peak_bytes", "the most swap that a reading saw"},
        {"swap_bytes", "swap in use"}},
    [METRIC_VIRTUAL] = {LEVEL, 1,
        {"virtual_peak_bytes", "the most address space, summed over the processes"},
        {"virtual_bytes", "address space, summed over the processes"}},
    [METRIC_OOM_KILLS] = {COUNTER, 1,
        {"oom_kills", "processes killed for lack of memory"}, {0}},

    [METRIC_READ] = {COUNTER, 1,
        {"read_bytes", "read from files on any file system, and from pipes"},
        {"read_bytes_per_second", "read from files and pipes"}},
    [METRIC_WRITTEN] = {COUNTER, 1,
        {"written_bytes", "written to files on any file system, and to pipes"},
        {"written_bytes_per_second", "written to files and pipes"}},
    [METRIC_STORAGE_READ] = {COUNTER, 1,
        {"storage_read_bytes", "fetched from storage, not from page cache"}, {0}},
    [METRIC_STORAGE_WRITTEN] = {COUNTER, 1,
        {"storage_written_bytes", "written to pages that are bound for storage"}, {0}},
    [METRIC_STORAGE_DISCARDED] = {COUNTER, 1, {0}, {0}},

    [METRIC_PROCESSES] = {LEVEL, 1,
        {"processes_peak", "the most processes that a reading saw"},
        {"processes", "processes"}},
    [METRIC_THREADS] = {LEVEL, 1,
        {"threads_peak", "the most threads that a reading saw"},
        {"threads", "threads"}},

    [METRIC_CPU_STALL] = {COUNTER, MICRO,
        {"cpu_stall_seconds", "time in which some thread waited for a CPU"},
        {"cpu_stall", "share of the time in which some thread waited for a CPU"}},
    [METRIC_MEMORY_STALL] = {COUNTER, MICRO,
        {"memory_stall_seconds", "time in which some thread waited for memory"},
        {"memory_stall", "share of the time in which some thread waited for memory"}},
    [METRIC_IO_STALL] = {COUNTER, MICRO,
        {"io_stall_seconds", "time in which some thread waited for block I/O"},
        {"io_stall", "share of the time in which some thread waited for block I/O"}},

    [METRIC_MINOR_FAULTS] = {COUNTER, 1,
        {"minor_faults", "page faults that needed no I/O"}, {0}},
    [METRIC_MAJOR_FAULTS] = {COUNTER, 1,
        {"major_faults", "page faults that needed I/O"}, {0}},
    [METRIC_REFAULTS] = {COUNTER, 1,
        {"cache_refaults", "pages read again soon after they were evicted"}, {0}},
    [METRIC_VOLUNTARY_SWITCHES] = {COUNTER, 1,
        {"voluntary_switches", "times that a thread gave up its CPU to wait"}, {0}},
    [METRIC_FORCED_SWITCHES] = {COUNTER, 1,
        {"forced_switches", "times that a thread was put off its CPU"}, {0}},

    [METRIC_NODE_LOAD] = {GAUGE, MILLI, {0},
        {"node_load", "the whole node's one-minute load average"}},
    [METRIC_NODE_FREE] = {LOW_GAUGE, 1, {0},
        {"node_free_bytes", "the least memory that the whole node had available"}},

    [METRIC_PAGE_TABLES] = {LEVEL, 1, {0}, {0}},
    [METRIC_HUGETLB] = {LEVEL, 1, {0}, {0}},
    [METRIC_KERNEL_UNTOLD] = {GAUGE, 1, {0}, {0}},
    [METRIC_LAZY_FREE] = {GAUGE, 1, {0}, {0}},
    [METRIC_CPU_TAKEN] = {COUNTER, MICRO, {0}, {0}},
};
// clang-format on

uint64_t metric_join(enum metric_kind kind, uint64_t a, uint64_t b)
{
    return kind == COUNTER ? a + b : kind == LOW_GAUGE ? MIN(a, b) : MAX(a, b);
}

double values_shown(const struct values *values, enum metric metric)
{
    return values_has(values, metric) ? (double)values->of[metric] * metrics[metric].scale : NAN;
}

bool metric_series_is_whole(enum metric metric)
{
    return metrics[metric].scale >= 1;
}

double metric_in_series(enum metric metric, double measured, double seconds)
{
    double value =
        measured * metrics[metric].scale / (metrics[metric].kind == COUNTER ? seconds : 1);
    return metric_series_is_whole(metric) ? round(value) : to_4_places(value);
}

void values_join(struct values *into, const struct values *other)
{
    FOR_EACH_METRIC (metric) {
        uint64_t value = other->of[metric];
        if (values_has(other, metric))
            values_set(into, metric,
                       values_has(into, metric)
                           ? metric_join(metrics[metric].kind, into->of[metric], value)
                           : value);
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

struct values values_only(const struct values *values, uint64_t wanted)
{
    struct values some = {0};

    FOR_EACH_METRIC (metric)
        if (values->known & wanted & METRIC_BIT(metric))
            values_set(&some, metric, values->of[metric]);
    return some;
}
