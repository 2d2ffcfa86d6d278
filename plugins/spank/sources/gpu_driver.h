// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff needs from a GPU maker's library. Its calls may hang, so they run only in timed
// calls, one at a time for each set of devices.
#pragma once

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"

struct gpu_grant {
    // The GPUs that Slurm gave a step, as it numbers them on the node.
    uint32_t indexes[LEDGER_GPUS];
    uint32_t count;
    uint64_t denied_minors; // a bit for each device file that the step's cgroup forbids
};

struct gpu_devices {
    struct {
        void *handle;
        struct gpu_sample identity;
    } list[LEDGER_GPUS];
    int count;
};

struct gpu_driver {
    // Loads the library, and finds the granted devices and no others.
    int (*open)(const struct gpu_grant *grant, struct gpu_devices *devices,
                struct failure *failure);

    // Fills in a sample for each device. A figure that a device does not give is CELL_UNKNOWN.
    int (*read)(const struct gpu_devices *devices, struct gpu_sample samples[LEDGER_GPUS],
                struct failure *failure);

    // Once for each open that has succeeded.
    void (*close)(void);
};

extern const struct gpu_driver nvidia_driver;
