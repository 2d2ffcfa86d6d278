// SPDX-License-Identifier: GPL-2.0-or-later
// Reads one GPU again and again, and says when to do so next.
#pragma once

#include "plugins/spank/gpus/driver.h"

// Set the first two, and zero the rest.
struct gpu_meter {
    const char *root;
    struct gpu_place place;
    void *device; // NULL while it cannot be opened
    int64_t opened_ms, read_ms, history_ms;
};

// Opens the GPU if need be, and reads it. May hang.
struct gpu_reading gpu_meter_read(struct gpu_meter *meter, const struct gpu_user *user);

// The monotonic time of the next reading. `clock_ms` is the last reading's on the series' clock.
int64_t gpu_meter_next(const struct gpu_meter *meter, int64_t clock_ms, int64_t interval_ms);

void gpu_meter_close(struct gpu_meter *meter);
