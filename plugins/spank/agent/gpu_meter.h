// SPDX-License-Identifier: GPL-2.0-or-later
// Samples the GPUs that a step holds. The driver is called in timed calls, so that one which hangs
// costs the GPUs' figures and nothing else.
#pragma once

#include "plugins/spank/agent/ledgers.h"
#include "plugins/spank/sources/gpu_driver.h"

// Zeroed if the step samples no GPU.
struct gpu_meter {
    const struct ledger_file *file;
    struct gpu_grant grant;
    struct gpu_devices devices;
    int64_t start_ms; // on the ledger's clock
    bool *is_watching;

    struct timed_call *timed_call; // a call that is under way
    int64_t called_ms;             // when it began, on the monotonic clock
    bool is_open, has_failed;
    struct gpu_sample latest[LEDGER_GPUS];
    int latest_count;
};

// Lists the GPUs in the ledger, and starts loading the driver. `refusal` says why they cannot be
// measured, or is NULL. `is_watching` is set once the step counts among their watchers, and must be
// kept for a meter that takes over from this one.
void gpu_meter_start(struct gpu_meter *meter, const struct ledger_file *file,
                     const struct gpu_grant *grant, const char *refusal, bool *is_watching);

void gpu_meter_tick(struct gpu_meter *meter);

// The last sample stands for the time since, as the tasks have ended and left the GPUs idle.
void gpu_meter_finish(struct gpu_meter *meter);

// Lets go of the driver, and enters nothing.
void gpu_meter_close(struct gpu_meter *meter);
