// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#define UNKNOWN (-1)

// In MiB.
struct look {
    int need, cache, mark, faulted;
    uint64_t limit_hits, cached, discarded;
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
            .faults_are_own = look->faulted != UNKNOWN,
            .faulted = (uint64_t)MAX(look->faulted, 0) * MIB,
            .limit_hits = look->limit_hits,
            .largest_process = look == looks + count - 1 ? largest_process_mib * MIB : 0,
            .has_storage = true,
            .cached = look->cached * MIB,
            .discarded = look->discarded * MIB,
        };
        memory_observe(&watch, &reading, &values);
    }
    return values;
}

#define assert_mib(values, metric, mib) assert_near(values_shown(&(values), metric) / MIB, mib, 0)

// Each case is a job's readings: need, cache, mark, faulted, limit hits, cached, discarded.
#define OBSERVE(largest_process_mib, ...)                                                          \
    observe((struct look[]){__VA_ARGS__}, LENGTH(((struct look[]){__VA_ARGS__})),                  \
            largest_process_mib)

TEST(a_spike_is_found_from_the_mark)
{
    struct values values = OBSERVE(0, {5, 0, 5, 5, 0, 0, 0}, {5, 0, 505, 505, 0, 0, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 505);
    assert_mib(values, METRIC_MEMORY, 5);
}

TEST(cache_that_fills_the_limit_is_not_need)
{
    struct values values =
        OBSERVE(100, {100, 0, 100, 100, 0, 0, 0}, {100, 300, 400, 100, 9, 600, 0},
                {0, 300, 400, 100, 20, 1200, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 100);
    assert_mib(values, METRIC_MEMORY_BOUND, 100);
    assert_mib(values, METRIC_MEMORY_WITH_CACHE, 400);
}

TEST(a_spike_is_found_after_cache_has_filled_the_limit)
{
    struct values values = OBSERVE(0, {5, 595, 600, 5, 9, 700, 0}, {5, 95, 600, 505, 30, 700, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 505);
}

TEST(the_bound_covers_a_spike_after_which_the_cache_came_back)
{
    struct values values = OBSERVE(0, {5, 595, 600, 5, 9, 700, 0}, {5, 595, 600, 505, 30, 1200, 0});
    assert_mib(values, METRIC_MEMORY_BOUND, 505);
}

TEST(a_spike_below_an_earlier_mark_is_not_lost)
{
    struct values values = OBSERVE(300, {5, 495, 500, 5, 0, 495, 0}, {5, 0, 500, 5, 0, 495, 495},
                                   {5, 0, 500, 305, 0, 495, 495});
    assert_mib(values, METRIC_MEMORY_PEAK, 300);
    assert_mib(values, METRIC_MEMORY_BOUND, 305);
}

TEST(a_scratch_file_between_ticks_is_not_need)
{
    struct values v2 = OBSERVE(0, {5, 0, 5, 5, 0, 0, 0}, {5, 0, 205, 6, 0, 200, 200});
    struct values v1 = OBSERVE(0, {5, 0, 5, UNKNOWN, 0, 0, 0}, {5, 0, 205, UNKNOWN, 0, 200, 200});
    assert_mib(v2, METRIC_MEMORY_PEAK, 6);
    assert_mib(v1, METRIC_MEMORY_PEAK, 5);
    assert_mib(v1, METRIC_MEMORY_BOUND, 205);
}

TEST(old_scratch_files_that_are_removed_are_not_need)
{
    struct values v1 =
        OBSERVE(0, {5, 400, 405, UNKNOWN, 0, 400, 0}, {5, 0, 425, UNKNOWN, 0, 420, 20});
    assert_mib(v1, METRIC_MEMORY_PEAK, 25);
}

TEST(a_file_on_tmpfs_between_ticks_is_need)
{
    struct values values = OBSERVE(0, {5, 0, 5, 5, 0, 0, 0}, {5, 0, 205, 6, 0, 0, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 205);
}

TEST(the_largest_process_reveals_a_spike_that_later_cache_hides)
{
    struct values values = OBSERVE(300, {5, 0, 5, 5, 0, 0, 0}, {5, 290, 305, 900, 0, 290, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 300);
}

TEST(a_spike_of_several_processes_is_not_hidden_by_later_cache)
{
    struct values spike = OBSERVE(75, {5, 0, 5, 5, 0, 0, 0}, {5, 200, 220, 230, 0, 200, 0});
    struct values churn = OBSERVE(10, {5, 0, 5, 5, 0, 0, 0}, {5, 200, 215, 900, 0, 200, 0});
    assert_mib(spike, METRIC_MEMORY_PEAK, 220);
    assert_mib(churn, METRIC_MEMORY_PEAK, 15);
}

TEST(without_a_mark_the_peak_is_what_was_sampled)
{
    struct values values = OBSERVE(0, {5, 0, UNKNOWN, 5, 0, 0, 0}, {40, 0, UNKNOWN, 40, 0, 0, 0},
                                   {5, 0, UNKNOWN, 40, 0, 0, 0});
    assert_mib(values, METRIC_MEMORY_PEAK, 40);
    assert_false(values_has(&values, METRIC_MEMORY_BOUND));
    assert_false(values_has(&values, METRIC_MEMORY_WITH_CACHE));
}

RUN_TESTS(CASE(a_spike_is_found_from_the_mark), CASE(cache_that_fills_the_limit_is_not_need),
          CASE(a_spike_is_found_after_cache_has_filled_the_limit),
          CASE(the_bound_covers_a_spike_after_which_the_cache_came_back),
          CASE(a_spike_below_an_earlier_mark_is_not_lost),
          CASE(a_scratch_file_between_ticks_is_not_need),
          CASE(old_scratch_files_that_are_removed_are_not_need),
          CASE(a_file_on_tmpfs_between_ticks_is_need),
          CASE(the_largest_process_reveals_a_spike_that_later_cache_hides),
          CASE(a_spike_of_several_processes_is_not_hidden_by_later_cache),
          CASE(without_a_mark_the_peak_is_what_was_sampled))
