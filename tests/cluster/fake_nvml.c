// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for NVML. GPU n is /dev/nvidiaN, and is visible only if the caller's cgroup may use
// that device, as with the real driver. The tests set its state in /run/gpus:
//   N       "PERCENT MIB"; it draws 50 W and 2 W more for each percent
//   N.mig   it is divided
//   hang    every reading blocks
//   users   a line is added for each process that starts the library
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/util/base.h"
#include "plugins/spank/sources/gpu_nvml.h"

#define DEVICES 4
#define MEMORY_BYTES (16384ULL * MIB)
#define RESERVED_BYTES (500ULL * MIB)
#define NVML_INVALID_ARGUMENT 2
#define NVML_NOT_SUPPORTED 3

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define DECLARE(needed, result, name, parameters) EXPORT result name parameters;
NVML_FUNCTIONS(DECLARE)

struct nvml_device {
    unsigned int minor;
};

struct load {
    unsigned long percent, mib;
};

static struct nvml_device visible[DEVICES];
static unsigned int visible_count;

static struct load load_of(nvml_device_t device)
{
    char path[32], text[32] = "", *rest;
    struct load load;

    while (access("/run/gpus/hang", F_OK) == 0)
        sleep(1);
    snprintf(path, sizeof path, "/run/gpus/%u", device->minor);
    FILE *file = fopen(path, "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    load.percent = strtoul(text, &rest, 10);
    load.mib = strtoul(rest, NULL, 10);
    return load;
}

int nvmlInit_v2(void)
{
    FILE *users = fopen("/run/gpus/users", "ae");
    if (users) {
        fprintf(users, "%d\n", getpid());
        fclose(users);
    }
    visible_count = 0;
    for (unsigned int minor = 0; minor < DEVICES; minor++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/nvidia%u", minor);
        if (access(path, R_OK | W_OK) == 0)
            visible[visible_count++].minor = minor;
    }
    return NVML_OK;
}

int nvmlShutdown(void)
{
    return NVML_OK;
}

const char *nvmlErrorString(int status)
{
    return status == NVML_INVALID_ARGUMENT ? "Invalid Argument" : "Not Supported";
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
    *count = visible_count;
    return NVML_OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvml_device_t *device)
{
    if (index >= visible_count)
        return NVML_INVALID_ARGUMENT;
    *device = &visible[index];
    return NVML_OK;
}

int nvmlDeviceGetUtilizationRates(nvml_device_t device, struct nvml_utilization *rates)
{
    *rates = (struct nvml_utilization){.gpu_percent = (unsigned int)load_of(device).percent};
    return NVML_OK;
}

int nvmlDeviceGetMemoryInfo(nvml_device_t device, struct nvml_memory *memory)
{
    unsigned long long used = load_of(device).mib * MIB + RESERVED_BYTES;
    *memory = (struct nvml_memory){MEMORY_BYTES, MEMORY_BYTES - used, used};
    return NVML_OK;
}

int nvmlDeviceGetMemoryInfo_v2(nvml_device_t device, struct nvml_memory_v2 *memory)
{
    unsigned long long used = load_of(device).mib * MIB;

    if (memory->version != NVML_MEMORY_V2)
        return NVML_INVALID_ARGUMENT;
    *memory = (struct nvml_memory_v2){NVML_MEMORY_V2, MEMORY_BYTES, RESERVED_BYTES,
                                      MEMORY_BYTES - RESERVED_BYTES - used, used};
    return NVML_OK;
}

int nvmlDeviceGetName(nvml_device_t device, char *name, unsigned int size)
{
    (void)device;
    snprintf(name, size, "Stand-in GPU");
    return NVML_OK;
}

int nvmlDeviceGetUUID(nvml_device_t device, char *uuid, unsigned int size)
{
    snprintf(uuid, size, "GPU-%u", device->minor);
    return NVML_OK;
}

int nvmlDeviceGetMinorNumber(nvml_device_t device, unsigned int *minor)
{
    *minor = device->minor;
    return NVML_OK;
}

int nvmlDeviceGetPowerUsage(nvml_device_t device, unsigned int *milliwatts)
{
    *milliwatts = 50000 + 2000 * (unsigned int)load_of(device).percent;
    return NVML_OK;
}

int nvmlDeviceGetTotalEnergyConsumption(nvml_device_t device, unsigned long long *millijoules)
{
    (void)device;
    *millijoules = 0;
    return NVML_NOT_SUPPORTED;
}

int nvmlDeviceGetMigMode(nvml_device_t device, unsigned int *current, unsigned int *pending)
{
    char path[32];

    snprintf(path, sizeof path, "/run/gpus/%u.mig", device->minor);
    *current = *pending = access(path, F_OK) == 0;
    return NVML_OK;
}
