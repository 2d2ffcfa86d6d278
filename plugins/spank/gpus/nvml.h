// SPDX-License-Identifier: GPL-2.0-or-later
// The part of NVIDIA's management library that jobeff calls, declared here so that jobeff builds
// without it. The library is loaded at run time.
#pragma once

#include <stdbool.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum { NVML_OK = 0, NVML_NOT_SUPPORTED = 3, NVML_NOT_FOUND = 6, NVML_TOO_SMALL = 7 };
enum { NVML_BUSY_SAMPLES = 1, NVML_UNSIGNED_INT = 1, NVML_GPM_VERSION = 1 };
enum { GPM_BUSY = 1, GPM_SM = 2, GPM_OCCUPANCY = 3, GPM_TENSOR = 5, GPM_BANDWIDTH = 10 };

typedef int nvml_status_t;
typedef unsigned int nvml_sampling_t, nvml_value_type_t;
typedef struct nvml_device *nvml_device_t;
typedef struct nvml_gpm_sample *nvml_gpm_sample_t;
typedef struct nvml_gpm_support nvml_gpm_support_t;
typedef struct nvml_gpm_question nvml_gpm_question_t;

struct nvml_pci {
    char address[16];
    unsigned int numbers[5];
    char long_address[32];
};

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

struct nvml_sample {
    unsigned long long time_us;
    union {
        unsigned int percent;
        double widest;
    };
};

struct nvml_process {
    unsigned int pid;
    unsigned long long memory; // all ones if unknown
    unsigned int gpu_instance, compute_instance;
};

struct nvml_process_use {
    unsigned int pid;
    unsigned long long time_us;
    unsigned int percent, others[3];
};

struct nvml_gpm_support {
    unsigned int version, is_supported;
};

struct nvml_gpm_metric {
    unsigned int id;
    nvml_status_t status;
    double percent;
    char *names[3];
};

// The array is longer in each release, though the version stays: 333 in CUDA 13.2.
#define GPM_METRICS_ROOM 1024

struct nvml_gpm_question {
    unsigned int version, count;
    nvml_gpm_sample_t earlier, later;
    struct nvml_gpm_metric metrics[GPM_METRICS_ROOM];
};

// Each is X(needed, result, name, parameters). Older drivers lack those that are not needed.
// clang-format off
#define NVML_FUNCTIONS(X) \
    X(true, nvml_status_t, nvmlInit_v2, (void)) \
    X(true, nvml_status_t, nvmlShutdown, (void)) \
    X(true, const char *, nvmlErrorString, (nvml_status_t status)) \
    X(true, nvml_status_t, nvmlDeviceGetCount_v2, (unsigned int *count)) \
    X(true, nvml_status_t, nvmlDeviceGetHandleByIndex_v2, (unsigned int index, nvml_device_t *device)) \
    X(true, nvml_status_t, nvmlDeviceGetMinorNumber, (nvml_device_t device, unsigned int *minor)) \
    X(true, nvml_status_t, nvmlDeviceGetUtilizationRates, (nvml_device_t device, struct nvml_utilization *rates)) \
    X(true, nvml_status_t, nvmlDeviceGetMemoryInfo, (nvml_device_t device, struct nvml_memory *memory)) \
    X(false, nvml_status_t, nvmlDeviceGetHandleByPciBusId_v2, (const char *address, nvml_device_t *device)) \
    X(false, nvml_status_t, nvmlDeviceGetPciInfo_v3, (nvml_device_t device, struct nvml_pci *pci)) \
    X(false, nvml_status_t, nvmlDeviceGetHandleByUUID, (const char *uuid, nvml_device_t *device)) \
    X(false, nvml_status_t, nvmlDeviceGetMemoryInfo_v2, (nvml_device_t device, struct nvml_memory_v2 *memory)) \
    X(false, nvml_status_t, nvmlDeviceGetName, (nvml_device_t device, char *name, unsigned int size)) \
    X(false, nvml_status_t, nvmlDeviceGetUUID, (nvml_device_t device, char *uuid, unsigned int size)) \
    X(false, nvml_status_t, nvmlDeviceGetPowerUsage, (nvml_device_t device, unsigned int *milliwatts)) \
    X(false, nvml_status_t, nvmlDeviceGetTotalEnergyConsumption, (nvml_device_t device, unsigned long long *millijoules)) \
    X(false, nvml_status_t, nvmlDeviceGetSamples, (nvml_device_t device, nvml_sampling_t which, \
        unsigned long long after_us, nvml_value_type_t *type, unsigned int *count, struct nvml_sample *samples)) \
    X(false, nvml_status_t, nvmlDeviceGetComputeRunningProcesses_v2, (nvml_device_t device, unsigned int *count, struct nvml_process *list)) \
    X(false, nvml_status_t, nvmlDeviceGetGraphicsRunningProcesses_v2, (nvml_device_t device, unsigned int *count, struct nvml_process *list)) \
    X(false, nvml_status_t, nvmlDeviceGetMPSComputeRunningProcesses_v2, (nvml_device_t device, unsigned int *count, struct nvml_process *list)) \
    X(false, nvml_status_t, nvmlDeviceGetProcessUtilization, (nvml_device_t device, struct nvml_process_use *list, \
        unsigned int *count, unsigned long long after_us)) \
    X(false, nvml_status_t, nvmlDeviceGetMigMode, (nvml_device_t device, unsigned int *current, unsigned int *pending)) \
    X(false, nvml_status_t, nvmlDeviceGetMaxMigDeviceCount, (nvml_device_t device, unsigned int *count)) \
    X(false, nvml_status_t, nvmlDeviceGetMigDeviceHandleByIndex, (nvml_device_t device, unsigned int index, nvml_device_t *slice)) \
    X(false, nvml_status_t, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, (nvml_device_t slice, nvml_device_t *device)) \
    X(false, nvml_status_t, nvmlDeviceGetGpuInstanceId, (nvml_device_t slice, unsigned int *id)) \
    X(false, nvml_status_t, nvmlDeviceGetComputeInstanceId, (nvml_device_t slice, unsigned int *id)) \
    X(false, nvml_status_t, nvmlGpmQueryDeviceSupport, (nvml_device_t device, nvml_gpm_support_t *support)) \
    X(false, nvml_status_t, nvmlGpmSampleAlloc, (nvml_gpm_sample_t *sample)) \
    X(false, nvml_status_t, nvmlGpmSampleFree, (nvml_gpm_sample_t sample)) \
    X(false, nvml_status_t, nvmlGpmSampleGet, (nvml_device_t device, nvml_gpm_sample_t sample)) \
    X(false, nvml_status_t, nvmlGpmMigSampleGet, (nvml_device_t device, unsigned int gpu_instance, nvml_gpm_sample_t sample)) \
    X(false, nvml_status_t, nvmlGpmMetricsGet, (nvml_gpm_question_t *question))
// clang-format on
