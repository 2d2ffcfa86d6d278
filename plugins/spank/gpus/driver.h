// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff needs from each maker of GPUs. Any of its calls may hang.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/util/failure.h"
#include "plugins/spank/ledger/ledger.h"

#define GPU_PLACES_MAX 128

// A GPU or a slice of one, as the kernel lists it. Listing opens none.
struct gpu_place {
    const struct gpu_driver *driver;
    char file[48];                                    // the device file by which Slurm grants it
    char address[24];                                 // on the PCI bus
    char uuid[GPU_TEXT_BYTES], model[GPU_TEXT_BYTES]; // may be empty until it is opened
    bool is_slice;
    uint32_t ids[3]; // the driver's own
};

enum process_owner { OWNER_UNKNOWN, OWNER_JOB, OWNER_OTHER };

// The job for which a GPU is read.
struct gpu_user {
    enum process_owner (*owner_of)(const void *context, pid_t pid);
    const void *context;
    bool shares; // the GPU with other jobs, so only its own processes count
    bool has_mps;
};

// All of it is unknown until the driver fills it in.
struct gpu_reading {
    struct gpu_sample sample;
    int64_t history_ms;     // how long the next reading can wait and miss nothing; 0 for not at all
    struct failure problem; // why the busy share is unknown
};

struct gpu_driver {
    const char *files;      // a pattern for glob, with braces
    const char *autodetect; // its words in gres.conf
    const char *variable;   // that tells a job's processes their GPUs
    // Unless this is PCI_BUS_ID, the runtime numbers the fastest GPUs first. May be NULL.
    const char *order_variable;

    // Lists that many at most, in the runtime's order. `root` is "" except in tests.
    size_t (*list)(const char *root, struct gpu_place *places, size_t most);

    // Opens that GPU alone, and completes the place. A place may have only its UUID.
    void *(*open)(const char *root, struct gpu_place *place, struct failure *failure);

    // Shares are of the time since the last call, which is 0 for the first.
    void (*read)(void *device, const struct gpu_user *user, int64_t passed_ms,
                 struct gpu_reading *reading);
    void (*close)(void *device);
};

extern const struct gpu_driver nvidia_driver, amd_driver;

// Those of every maker. Returns how many.
size_t gpu_places_list(const char *root, struct gpu_place places[GPU_PLACES_MAX]);

// Writes a line for each GPU's device file to `path`, or removes that if there is none. Returns how
// many there are.
size_t gpu_files_publish(const char *path);
