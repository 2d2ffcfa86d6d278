// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff needs from a GPU maker's library. Its calls may hang, so they run only in errands,
// one at a time.
#pragma once

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"

// The GPUs that Slurm gave a step, as it numbers them on the node.
struct gpu_grant {
    uint32_t indexes[LEDGER_GPUS];
    uint32_t count;
};

struct gpu_driver {
    // Loads the library, and finds the granted devices and no others.
    int (*open)(const struct gpu_grant *grant, struct failure *failure);

    // Fills in a sample for each device found, and returns how many. A figure that a device does
    // not give is CELL_UNKNOWN.
    int (*read)(struct gpu_sample samples[LEDGER_GPUS], struct failure *failure);

    // Only after open has succeeded.
    void (*close)(void);
};

extern const struct gpu_driver nvidia_driver;
