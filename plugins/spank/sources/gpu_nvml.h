// SPDX-License-Identifier: GPL-2.0-or-later
// The part of NVIDIA's management library that jobeff calls, declared here so that jobeff builds
// without it. The library is loaded at run time.
#pragma once

#define NVML_LIBRARY "libnvidia-ml.so.1"
#define NVML_OK 0

typedef int nvml_status_t;
typedef struct nvml_device *nvml_device_t;

struct nvml_utilization {
    unsigned int gpu_percent, memory_percent;
};

struct nvml_memory {
    unsigned long long total, free, used; // `used` includes what the driver reserves
};

struct nvml_memory_v2 {
    unsigned int version;
    unsigned long long total, reserved, free, used;
};

#define NVML_MEMORY_V2 ((unsigned int)sizeof(struct nvml_memory_v2) | 2U << 24)

// Each is X(needed, result, name, parameters). Older drivers lack those that are not needed.
#define NVML_FUNCTIONS(X)                                                                          \
    X(true, nvml_status_t, nvmlInit_v2, (void))                                                    \
    X(true, nvml_status_t, nvmlShutdown, (void))                                                   \
    X(true, const char *, nvmlErrorString, (nvml_status_t status))                                 \
    X(true, nvml_status_t, nvmlDeviceGetCount_v2, (unsigned int *count))                           \
    X(true, nvml_status_t, nvmlDeviceGetHandleByIndex_v2,                                          \
      (unsigned int index, nvml_device_t *device))                                                 \
    X(true, nvml_status_t, nvmlDeviceGetUtilizationRates,                                          \
      (nvml_device_t device, struct nvml_utilization * rates))                                     \
    X(true, nvml_status_t, nvmlDeviceGetMemoryInfo,                                                \
      (nvml_device_t device, struct nvml_memory * memory))                                         \
    X(false, nvml_status_t, nvmlDeviceGetMemoryInfo_v2,                                            \
      (nvml_device_t device, struct nvml_memory_v2 * memory))                                      \
    X(false, nvml_status_t, nvmlDeviceGetName,                                                     \
      (nvml_device_t device, char *name, unsigned int size))                                       \
    X(false, nvml_status_t, nvmlDeviceGetUUID,                                                     \
      (nvml_device_t device, char *uuid, unsigned int size))                                       \
    X(false, nvml_status_t, nvmlDeviceGetMinorNumber, (nvml_device_t device, unsigned int *minor)) \
    X(false, nvml_status_t, nvmlDeviceGetPowerUsage,                                               \
      (nvml_device_t device, unsigned int *milliwatts))                                            \
    X(false, nvml_status_t, nvmlDeviceGetTotalEnergyConsumption,                                   \
      (nvml_device_t device, unsigned long long *millijoules))                                     \
    X(false, nvml_status_t, nvmlDeviceGetMigMode,                                                  \
      (nvml_device_t device, unsigned int *current, unsigned int *pending))
