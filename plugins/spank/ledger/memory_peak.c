// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/memory_peak.h"

void memory_add_process_facts(struct memory_reading *reading, const struct values *totals,
                              uint64_t largest_process)
{
    reading->largest_process = largest_process;
    reading->has_storage = values_has(totals, METRIC_STORAGE_WRITTEN);
    reading->cached = totals->of[METRIC_STORAGE_READ] + totals->of[METRIC_STORAGE_WRITTEN];
    reading->discarded = totals->of[METRIC_STORAGE_DISCARDED];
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
    if (now->mark > before->mark && cap >= rise - rise / 20 && cap <= rise + rise / 5)
        watch->peak = MAX(watch->peak, MIN(rise, cap));
}

void memory_observe(struct memory_watch *watch, const struct memory_reading *reading,
                    struct values *values)
{
    watch->peak = MAX(watch->peak, reading->need);
    if (reading->has_mark) {
        account_for_spike(watch, reading);
        // A resident size includes mapped files, so it counts only as far as the bound allows.
        watch->peak = MAX(watch->peak, MIN(reading->largest_process, watch->bound));
        watch->bound = MAX(watch->bound, watch->peak);
        values_set(values, METRIC_MEMORY_BOUND, watch->bound);
        values_set(values, METRIC_MEMORY_WITH_CACHE, reading->mark);
    }
    values_set(values, METRIC_MEMORY, reading->need);
    values_set(values, METRIC_CACHE, reading->cache);
    values_set(values, METRIC_MEMORY_PEAK, watch->peak);
    watch->previous = *reading;
}
