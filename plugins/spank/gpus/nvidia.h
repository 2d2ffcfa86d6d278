// SPDX-License-Identifier: GPL-2.0-or-later
// What the files of NVIDIA's driver share.
#pragma once

#include "plugins/spank/gpus/driver.h"
#include "plugins/spank/gpus/nvml.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define AS_POINTER(needed, result, name, parameters) result(*name) parameters;

extern struct nvml_functions {
    NVML_FUNCTIONS(AS_POINTER)
} nvml;

#define NVML_CALL(name, ...) (nvml.name ? nvml.name(__VA_ARGS__) : NVML_NOT_SUPPORTED)

// nvidia_find.c

// The members of gpu_place.ids.
enum { ID_MINOR, ID_GPU_INSTANCE, ID_COMPUTE_INSTANCE };

struct nvidia_handles {
    nvml_device_t card, own; // they differ for a MIG slice
    bool has_siblings;       // other slices have the same GPU instance, and so the same memory
};

size_t nvidia_list(const char *root, struct gpu_place *places, size_t most);

// Starts NVML, which the caller must shut down if this succeeds.
int nvidia_find(struct gpu_place *place, struct nvidia_handles *handles, struct failure *failure);

// nvidia_ring.c

// What has been seen of the ring in which the driver keeps its latest samples. Zeroed at first.
struct nvidia_ring {
    unsigned long long newest_us;
    int64_t length_ms; // the longest time that it has been seen to cover
    double excess_ms;  // busy time that has been told beyond that of the samples
};

// Takes all that the ring holds, in any order, and sets the sample's busy share and exact time.
// Returns false if none is new.
bool nvidia_ring_take(struct nvidia_ring *ring, struct nvml_sample *samples, size_t count,
                      int64_t passed_ms, struct gpu_sample *sample);

// nvidia_processes.c

#define NVIDIA_PROCESSES_MAX 256

// Zeroed at first.
struct nvidia_processes {
    struct nvidia_process {
        pid_t pid;
        enum process_owner owner;
        uint64_t memory;
    } list[NVIDIA_PROCESSES_MAX]; // at the last reading
    size_t count;
    unsigned long long newest_us;
    bool has_used_mps;
};

// Sets the memory and the busy share of the job's own processes.
void nvidia_read_own(struct nvidia_processes *known, nvml_device_t device,
                     const struct gpu_user *user, int64_t passed_ms, struct gpu_reading *reading);

// That of all processes, or CELL_UNKNOWN.
cell_t nvidia_process_memory(nvml_device_t device);
