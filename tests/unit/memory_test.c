// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#define UNKNOWN (-1)

// In MiB.
struct look {
    int need, cache, mark, faulted;
    uint64_t limit_hits;
};

static struct values observe(const struct look *looks, size_t count, uint64_t largest_process_mib)
{
    struct memory_watch watch = {0};
    struct values values = {0};

    for (const struct look *look = looks; look < looks + count; look++) {
        const struct memory_reading reading = {
            .need = (uint64_t)look->need * MIB,
            .cache = (uint64_t)look->cache * MIB,
            .has_mark = look->mark != UNKNOWN,
            .mark = (uint64_t)MAX(look->mark, 0) * MIB,
            .has_faulted = look->faulted != UNKNOWN,
            .faulted = (uint64_t)MAX(look->faulted, 0) * MIB,
            .limit_hits = look->limit_hits,
        };
        memory_observe(&watch, &reading, look == looks + count - 1 ? largest_process_mib * MIB : 0,
                       &values);
    }
    return values;
}

#define assert_mib(values, metric, mib) assert_near(values_shown(&(values), metric) / MIB, mib, 0)

TEST(a_spike_is_found_from_the_mark)
{
    const struct look looks[] = {{5, 0, 5, 5, 0}, {5, 0, 505, 505, 0}};
    struct values values = observe(looks, LENGTH(looks), 0);
    assert_mib(values, METRIC_MEMORY_PEAK, 505);
    assert_mib(values, METRIC_MEMORY, 5);
}

TEST(cache_that_fills_the_limit_is_not_need)
{
    const struct look looks[] = {
        {100, 0, 100, 100, 0}, {100, 300, 400, 100, 9}, {0, 300, 400, 100, 20}};
    struct values values = observe(looks, LENGTH(looks), 100);
    assert_mib(values, METRIC_MEMORY_PEAK, 100);
    assert_mib(values, METRIC_MEMORY_WITH_CACHE, 400);
}

TEST(a_spike_is_found_after_cache_has_filled_the_limit)
{
    const struct look looks[] = {{5, 595, 600, 5, 9}, {5, 95, 600, 505, 30}};
    struct values values = observe(looks, LENGTH(looks), 0);
    assert_mib(values, METRIC_MEMORY_PEAK, 505);
}

TEST(a_scratch_file_between_ticks_is_not_need)
{
    const struct look looks[] = {{5, 0, 5, 5, 0}, {5, 0, 205, 6, 0}};
    struct values values = observe(looks, LENGTH(looks), 0);
    assert_mib(values, METRIC_MEMORY_PEAK, 6);
}

TEST(the_largest_process_reveals_a_spike_that_later_cache_hides)
{
    const struct look looks[] = {{5, 0, 5, 5, 0}, {5, 290, 305, 305, 0}};
    struct values values = observe(looks, LENGTH(looks), 300);
    assert_mib(values, METRIC_MEMORY_PEAK, 300);
}

TEST(without_a_mark_the_peak_is_what_was_sampled)
{
    const struct look looks[] = {
        {5, 0, UNKNOWN, 5, 0}, {40, 0, UNKNOWN, 40, 0}, {5, 0, UNKNOWN, 40, 0}};
    struct values values = observe(looks, LENGTH(looks), 0);
    assert_mib(values, METRIC_MEMORY_PEAK, 40);
    assert_false(values_has(&values, METRIC_MEMORY_BOUND));
    assert_false(values_has(&values, METRIC_MEMORY_WITH_CACHE));
}

RUN_TESTS(CASE(a_spike_is_found_from_the_mark), CASE(cache_that_fills_the_limit_is_not_need),
          CASE(a_spike_is_found_after_cache_has_filled_the_limit),
          CASE(a_scratch_file_between_ticks_is_not_need),
          CASE(the_largest_process_reveals_a_spike_that_later_cache_hides),
          CASE(without_a_mark_the_peak_is_what_was_sampled))
