// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/memory_peak.h"

// Less than this may be noise in the kernel's counts, or slurmstepd's pages before the exec.
#define NOTABLE_BYTES (16 * MIB)

// After that many rises of MADV_FREE memory, the smallest is taken for what was in use at once.
#define LAZY_RISES 3

// Page cache brings up to a 32nd of its size in kernel memory, which goes when it does.
#define CACHE_OVERHEAD_DIVISOR 32

void memory_add_process_facts(struct memory_reading *reading, const struct values *totals,
                              uint64_t largest_process)
{
    reading->largest_process = largest_process;
    reading->has_storage = values_has(totals, METRIC_STORAGE_WRITTEN);
    reading->cached = totals->of[METRIC_STORAGE_READ] + totals->of[METRIC_STORAGE_WRITTEN];
    reading->discarded = totals->of[METRIC_STORAGE_DISCARDED];
}

void memory_add_page_tables(struct memory_reading *reading, uint64_t page_tables)
{
    uint64_t charged = MIN(page_tables, reading->kernel);

    reading->need += charged;
    reading->kernel -= charged;
    reading->cache -= charged;
}

// Whether so much MADV_FREE memory spoils the mark and resident sizes, which both include it.
static bool is_much_lazy(uint64_t lazy, const struct memory_reading *now)
{
    return lazy >= MAX(NOTABLE_BYTES, now->mark / 10);
}

// The most that need can have grown to between two readings.
static uint64_t growth_cap(const struct memory_reading *before, const struct memory_reading *now)
{
    if (!now->has_faulted)
        return UINT64_MAX;
    uint64_t cap = before->need + less_or_0(now->faulted, before->faulted) +
                   less_or_0(now->shared, before->shared);

    // A file on tmpfs can come and go without a fault. It shows as a rise of the mark that reading
    // and writing storage does not explain.
    if (now->has_storage && now->mark > before->mark)
        cap =
            MAX(cap, less_or_0(now->mark, before->cache + less_or_0(now->cached, before->cached)));
    return cap;
}

static void account_for_spike(struct memory_watch *watch, const struct memory_reading *now)
{
    const struct memory_reading *before = &watch->previous;
    bool hit_limit = now->limit_hits > before->limit_hits;
    uint64_t cap = growth_cap(before, now);

    // At the limit a spike may have pushed out all the cache, which may since have come back.
    uint64_t least_cache = hit_limit ? 0 : MIN(before->cache, now->cache);
    watch->bound = MAX(watch->bound, MIN(less_or_0(now->mark, least_cache), cap));

    // It went with its process, and nothing tells how much of the mark it had become by then.
    if (is_much_lazy(before->lazy, now) && now->lazy < before->lazy)
        return;

    // Where faults give no tight cap, only this tells deleted scratch files from a spike. Below the
    // limit, cache shrinks only because files go.
    uint64_t deleted = now->faults_are_own
                           ? 0
                           : MAX(less_or_0(now->discarded, before->discarded),
                                 hit_limit ? 0 : less_or_0(before->cache, now->cache));
    if (hit_limit || now->mark > before->mark)
        watch->peak = MAX(watch->peak, MIN(less_or_0(now->mark, now->cache + deleted), cap));

    // If the faults add up to just the rise of the mark, they made it, and the cache came later.
    uint64_t rise = less_or_0(now->mark, before->cache);
    if (now->mark > before->mark && cap >= rise - rise / 20 && cap <= rise + rise / 5 &&
        !is_much_lazy(now->lazy, now))
        watch->peak = MAX(watch->peak, MIN(rise, cap));
}

// What is freed between two readings was needed before, though perhaps not all at once.
static void account_for_lazy(struct memory_watch *watch, const struct memory_reading *now)
{
    uint64_t rise = less_or_0(now->lazy, watch->previous.lazy);

    watch->most_lazy = MAX(watch->most_lazy, now->lazy);
    if (rise < NOTABLE_BYTES)
        return;
    watch->least_lazy_rise = watch->lazy_rises++ ? MIN(watch->least_lazy_rise, rise) : rise;
    if (watch->lazy_rises == LAZY_RISES)
        watch->peak = MAX(watch->peak, watch->least_lazy_rise);
}

// A resident size includes mapped files, so it is need only as far as the bound allows. The rest is
// files, even if another cgroup is charged for them.
static void account_for_largest(struct memory_watch *watch, const struct memory_reading *now,
                                struct values *values)
{
    if (!is_much_lazy(watch->most_lazy, now))
        watch->peak = MAX(watch->peak, MIN(now->largest_process, watch->bound));
    watch->bound = MAX(watch->bound, watch->peak);

    uint64_t files = less_or_0(now->largest_process, watch->bound + watch->most_lazy);
    if (files >= NOTABLE_BYTES)
        values_set(values, METRIC_MAPPED, MAX(values->of[METRIC_MAPPED], files));
}

void memory_observe(struct memory_watch *watch, const struct memory_reading *reading,
                    struct values *values)
{
    watch->peak = MAX(watch->peak, reading->need);
    account_for_lazy(watch, reading);
    if (reading->has_mark) {
        account_for_spike(watch, reading);
        account_for_largest(watch, reading, values);
        values_set(values, METRIC_MEMORY_BOUND, watch->bound);
        values_set(values, METRIC_MEMORY_WITH_CACHE, reading->mark);
    }
    values_set(values, METRIC_MEMORY, reading->need);
    values_set(values, METRIC_CACHE, reading->cache);
    values_set(values, METRIC_LAZY_FREE, reading->lazy);
    values_set(values, METRIC_KERNEL_UNTOLD,
               less_or_0(reading->kernel, reading->cache / CACHE_OVERHEAD_DIVISOR));
    values_set(values, METRIC_MEMORY_PEAK, watch->peak);
    watch->previous = *reading;
}
