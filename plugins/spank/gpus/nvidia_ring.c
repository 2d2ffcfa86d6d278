// SPDX-License-Identifier: GPL-2.0-or-later
// Averages the samples that NVIDIA's driver takes by itself. It does not tell how many it keeps or
// how often it takes them, their clock differs between machines, and an idle GPU may get none.
#include <stdlib.h>

#include "plugins/spank/gpus/nvidia.h"

// As documented for the products with the shortest and the longest.
#define PERIOD_MIN_MS (1000.0 / 6)
#define PERIOD_MAX_MS 1000.0

// A sample that comes this many periods after the last follows a time without samples.
#define GAP_PERIODS 2.5

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const struct nvml_sample *)left)->time_us,
                   ((const struct nvml_sample *)right)->time_us);
}

static double ms_before(const struct nvml_sample *sample)
{
    return (double)(sample->time_us - sample[-1].time_us) / 1000;
}

// The mean of the spaces that are no gaps.
static double period_of(const struct nvml_sample *samples, size_t count)
{
    double mean = PERIOD_MAX_MS / 2;

    for (int pass = 0; pass < 2; pass++) {
        double sum = 0, spaces = 0;
        for (size_t i = 1; i < count; i++) {
            bool is_gap = ms_before(&samples[i]) >= GAP_PERIODS * mean;
            sum += is_gap ? 0 : ms_before(&samples[i]);
            spaces += !is_gap;
        }
        mean = sum > 0 ? sum / spaces : PERIOD_MIN_MS;
    }
    return mean;
}

bool nvidia_ring_take(struct nvidia_ring *ring, struct nvml_sample *samples, size_t count,
                      int64_t passed_ms, struct gpu_sample *sample)
{
    double busy_ms = 0, sampled_ms = 0;
    bool has_gap = false;

    if (count > 0)
        qsort(samples, count, sizeof *samples, by_time);
    // Slots that have never been filled.
    for (; count > 0 && samples->time_us == 0; count--)
        samples++;
    if (count == 0)
        return false;

    double period_ms = period_of(samples, count);
    for (size_t i = 0; i < count; i++) {
        if (samples[i].time_us <= ring->newest_us)
            continue;
        bool follows_gap = i == 0 || ms_before(&samples[i]) >= GAP_PERIODS * period_ms;
        double ms = follows_gap ? period_ms : ms_before(&samples[i]);
        has_gap |= follows_gap;
        sampled_ms += ms;
        busy_ms += ms * MIN(samples[i].percent, 100) / 100;
    }
    ring->length_ms = MAX(ring->length_ms, (int64_t)((double)count * period_ms));
    bool has_overflowed =
        ring->newest_us > 0 && samples->time_us > ring->newest_us && passed_ms > ring->length_ms;
    ring->newest_us = samples[count - 1].time_us;
    if (sampled_ms == 0)
        return false;

    sample->exact_ms = has_overflowed ? (int64_t)sampled_ms : passed_ms;
    sample->busy = busy_ms / sampled_ms;
    if (has_overflowed || passed_ms == 0)
        return true;
    // Time without samples was idle, unless it may only be the rounding to whole samples. What that
    // adds or takes away is made up for at the next gap.
    if (has_gap || sampled_ms < (double)passed_ms - 1.25 * period_ms)
        sample->busy = fmin(fmax(busy_ms - ring->excess_ms, 0) / (double)passed_ms, 1);
    ring->excess_ms = fmax(
        fmin(ring->excess_ms + sample->busy * (double)passed_ms - busy_ms, period_ms), -period_ms);
    return true;
}
