// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/gpus/meter.h"

#include <string.h>

#include "common/util/clock.h"
#include "common/util/random.h"

// However long the interval, as memory is seen only at a reading.
#define GAP_MAX_MS (10 * SECOND_MS)

// Single readings come this far apart on average: closely at first, so that a short job has some
// dozens, and then at this share of the job's age.
#define SPOT_GAP_MIN_MS 500
#define SPOT_GAP_MAX_MS (5 * SECOND_MS)
#define SPOTS_PER_AGE 200

struct gpu_reading gpu_meter_read(struct gpu_meter *meter, const struct gpu_user *user)
{
    const struct gpu_driver *driver = meter->place.driver;
    struct gpu_reading reading = {.sample = gpu_sample_unknown()};
    struct gpu_sample *sample = &reading.sample;
    bool is_first = !meter->device;

    if (is_first)
        meter->device = driver->open(meter->root, &meter->place, &reading.problem);
    int64_t now_ms = monotonic_ms(), passed_ms = is_first ? 0 : MAX(now_ms - meter->read_ms, 1);
    if (meter->device)
        driver->read(meter->device, user, passed_ms, &reading);
    meter->opened_ms = is_first ? now_ms : meter->opened_ms;
    meter->read_ms = now_ms;
    meter->history_ms = reading.history_ms;

    // A single reading stands for the time since the last, unless the driver has hung in between.
    sample->busy_ms = MAX(sample->exact_ms, MIN(passed_ms, GAP_MAX_MS));
    memcpy(sample->uuid, meter->place.uuid, sizeof sample->uuid);
    memcpy(sample->model, meter->place.model, sizeof sample->model);
    return reading;
}

int64_t gpu_meter_next(const struct gpu_meter *meter, int64_t clock_ms, int64_t interval_ms)
{
    int64_t age_ms = meter->read_ms - meter->opened_ms;

    if (!meter->device)
        return meter->read_ms + MIN(interval_ms, GAP_MAX_MS);
    // At random, so that the readings cannot keep step with a program.
    if (meter->history_ms < 2 * SECOND_MS) {
        int64_t mean_ms = MIN(MAX(age_ms / SPOTS_PER_AGE, SPOT_GAP_MIN_MS), SPOT_GAP_MAX_MS);
        return meter->read_ms + mean_ms / 4 +
               (int64_t)(random_id() / 2 % (uint64_t)(3 * mean_ms / 2));
    }
    // On the edges of the series' buckets, and sooner while the job is young.
    int64_t gap_ms = MIN(MIN(meter->history_ms / 2, GAP_MAX_MS), MAX(age_ms, SECOND_MS));
    int64_t to_edge_ms = interval_ms - clock_ms % interval_ms;
    return meter->read_ms + (to_edge_ms <= gap_ms + gap_ms / 4 ? to_edge_ms : gap_ms);
}

void gpu_meter_close(struct gpu_meter *meter)
{
    if (meter->device)
        meter->place.driver->close(meter->device);
    meter->device = NULL;
}
