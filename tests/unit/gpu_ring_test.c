// SPDX-License-Identifier: GPL-2.0-or-later
// Averages from a driver's own samples, and the times of single readings.
#include "plugins/spank/gpus/meter.h"
#include "plugins/spank/gpus/nvidia.h"
#include "tests/unit/support.h"

struct ring_kind {
    int64_t period_ms;
    size_t length;
    bool skips_idle;
};

static bool is_in_burst(int64_t ms)
{
    return (ms + 9999) % 10000 < 4000;
}

// What the driver holds at that time, of a GPU that works 4 s in every 10.
static size_t fill(struct ring_kind kind, int64_t now_ms, struct nvml_sample *samples)
{
    size_t count = 0;

    for (int64_t ms = now_ms - now_ms % kind.period_ms; count < kind.length; ms -= kind.period_ms)
        if (is_in_burst(ms) || !kind.skips_idle)
            samples[count++] =
                (struct nvml_sample){(unsigned long long)ms * 1000, {100U * is_in_burst(ms)}};
    return count;
}

static double average(struct ring_kind kind, int64_t phase_ms, int64_t gap_ms)
{
    struct nvml_sample samples[256];
    struct nvidia_ring ring = {0};
    double busy_ms = 0;

    for (int64_t ms = 0; ms <= 600000; ms += gap_ms) {
        struct gpu_sample sample = gpu_sample_unknown();
        size_t count = fill(kind, at_ms(0) + phase_ms + ms, samples);
        if (nvidia_ring_take(&ring, samples, count, ms > 0 ? gap_ms : 0, &sample) && ms > 0) {
            assert_int_equal(sample.exact_ms, gap_ms);
            busy_ms += sample.busy * (double)gap_ms;
        }
    }
    return busy_ms / 600000;
}

TEST(bursts_are_seen_whole_at_any_phase_and_with_any_ring)
{
    const struct ring_kind kinds[] = {{200, 120, false},
                                      {200, 120, true},
                                      {167, 72, true},
                                      {1000, 100, false},
                                      {1000, 100, true}};

    for (size_t i = 0; i < LENGTH(kinds); i++) {
        for (int64_t phase_ms = 0; phase_ms < 10000; phase_ms += 1300) {
            assert_near(average(kinds[i], phase_ms, 10000), 0.4, 0.025);
            assert_near(average(kinds[i], phase_ms, 5000), 0.4, 0.025);
        }
    }
}

TEST(a_ring_that_has_overflowed_covers_only_its_length)
{
    const struct ring_kind kind = {200, 50, false};
    struct nvml_sample samples[64] = {0};
    struct nvidia_ring ring = {0};
    struct gpu_sample sample;

    // With slots that were never filled.
    nvidia_ring_take(&ring, samples, fill(kind, at_ms(0), samples) + 9, 0, &sample);
    assert_int_equal(ring.length_ms, 10000);
    assert_true(nvidia_ring_take(&ring, samples, fill(kind, at_ms(60), samples), 60000, &sample));
    assert_int_equal(sample.exact_ms, 10000);
    assert_near(sample.busy, 0.4, 1e-9);
    assert_false(nvidia_ring_take(&ring, samples, kind.length, 100, &sample));
}

TEST(single_readings_keep_step_with_no_period)
{
    const int64_t periods_ms[] = {500, 1000, 2500, 5000, 10000, 30000};

    for (size_t i = 0; i < LENGTH(periods_ms); i++) {
        struct gpu_meter meter = {.device = &meter};
        int64_t busy_ms = 0;
        while (meter.read_ms < DAY_MS) {
            int64_t next_ms = gpu_meter_next(&meter, meter.read_ms, 10 * SECOND_MS);
            busy_ms +=
                next_ms % periods_ms[i] >= periods_ms[i] * 6 / 10 ? next_ms - meter.read_ms : 0;
            meter.read_ms = next_ms;
        }
        assert_near((double)busy_ms / DAY_MS, 0.4, 0.03);
    }
}

TEST(a_ring_is_read_before_it_overflows_and_at_each_edge)
{
    struct gpu_meter meter = {.device = &meter, .read_ms = MINUTE_MS, .history_ms = 6000};

    assert_int_equal(gpu_meter_next(&meter, 20, 10000) - MINUTE_MS, 3000);
    assert_int_equal(gpu_meter_next(&meter, 9020, 10000) - MINUTE_MS, 980);
    meter.history_ms = HOUR_MS;
    assert_int_equal(gpu_meter_next(&meter, 20, 10000) - MINUTE_MS, 9980);
    assert_int_equal(gpu_meter_next(&meter, 20, 300000) - MINUTE_MS, 10000);
}

RUN_TESTS(CASE(bursts_are_seen_whole_at_any_phase_and_with_any_ring),
          CASE(a_ring_that_has_overflowed_covers_only_its_length),
          CASE(single_readings_keep_step_with_no_period),
          CASE(a_ring_is_read_before_it_overflows_and_at_each_edge))
