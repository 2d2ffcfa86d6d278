// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/memory.h"

static uint64_t less(uint64_t amount, uint64_t part)
{
    return amount > part ? amount - part : 0;
}

static void account_for_spike(struct memory_watch *watch, const struct memory_reading *now)
{
    const struct memory_reading *before = &watch->previous;
    uint64_t growth = less(now->faulted, before->faulted) + less(now->shared, before->shared);
    uint64_t cap = now->has_faulted ? before->need + growth : UINT64_MAX;
    uint64_t likely = MIN(less(now->mark, now->cache), cap);
    uint64_t most = MIN(less(now->mark, MIN(before->cache, now->cache)), cap);

    watch->peak = MAX(watch->peak, likely);
    watch->bound = MAX(watch->bound, most);
}

void memory_observe(struct memory_watch *watch, const struct memory_reading *reading,
                    uint64_t largest_process, struct values *values)
{
    const struct memory_reading *before = &watch->previous;

    watch->peak = MAX(watch->peak, reading->need);
    if (reading->has_mark) {
        if (reading->mark > before->mark || reading->limit_hits > before->limit_hits)
            account_for_spike(watch, reading);
        // A resident size includes mapped files, so it counts only as far as the bound allows.
        watch->peak = MAX(watch->peak, MIN(largest_process, watch->bound));
        watch->bound = MAX(watch->bound, watch->peak);
        values_set(values, METRIC_MEMORY_BOUND, watch->bound);
        values_set(values, METRIC_MEMORY_WITH_CACHE, reading->mark);
    }
    values_set(values, METRIC_MEMORY, reading->need);
    values_set(values, METRIC_MEMORY_PEAK, watch->peak);
    watch->previous = *reading;
}
