// SPDX-License-Identifier: GPL-2.0-or-later
// NVIDIA GPUs, through NVML.
#include "plugins/spank/sources/gpu_nvml.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "plugins/spank/sources/gpu_driver.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define AS_POINTER(needed, result, name, parameters) result(*name) parameters;
#define AS_SYMBOL(needed, result, name, parameters) {#name, needed, &nvml.name},

#define CALL_IF_PRESENT(name, ...) (nvml.name && nvml.name(__VA_ARGS__) == NVML_OK)

static struct {
    NVML_FUNCTIONS(AS_POINTER)
} nvml;

static const struct {
    const char *name;
    bool needed;
    void *pointer;
} symbols[] = {NVML_FUNCTIONS(AS_SYMBOL)};

static struct {
    nvml_device_t handle;
    struct gpu_sample identity;
} devices[LEDGER_GPUS];
static int device_count;

// It is never unloaded: a call may be stuck in it.
static int load_library(struct failure *failure)
{
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(failure, NVML_LIBRARY " cannot be loaded; only NVIDIA's GPUs are supported");

    for (size_t i = 0; i < LENGTH(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && symbols[i].needed)
            return FAIL(failure, NVML_LIBRARY " lacks %s", symbols[i].name);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return 0;
}

// With ConstrainDevices, NVML sees only the job's GPUs, and numbers them from 0.
static bool sees_only_the_jobs(unsigned int visible)
{
    glob_t files = {0};
    bool any_denied = false;

    glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        any_denied |= access(files.gl_pathv[i], R_OK | W_OK) < 0 && errno == EPERM;
    bool sees_fewer = visible < files.gl_pathc;
    globfree(&files);
    return any_denied && sees_fewer;
}

static bool is_divided(nvml_device_t device)
{
    unsigned int current = 0, pending = 0;
    return CALL_IF_PRESENT(nvmlDeviceGetMigMode, device, &current, &pending) && current != 0;
}

// Slurm counts each MIG slice, so on such a node its numbers are not NVML's.
static bool any_is_divided(unsigned int visible)
{
    nvml_device_t device;

    for (unsigned int i = 0; i < visible; i++)
        if (nvml.nvmlDeviceGetHandleByIndex_v2(i, &device) == NVML_OK && is_divided(device))
            return true;
    return false;
}

static int add_device(unsigned int nvml_index, const uint32_t *slurm_index, struct failure *failure)
{
    nvml_device_t *handle = &devices[device_count].handle;
    struct gpu_sample *identity = &devices[device_count].identity;
    int status = nvml.nvmlDeviceGetHandleByIndex_v2(nvml_index, handle);

    if (status != NVML_OK)
        return FAIL(failure, "NVML does not find GPU %u: %s", nvml_index,
                    nvml.nvmlErrorString(status));
    *identity = (struct gpu_sample){.index = slurm_index ? *slurm_index : nvml_index};
    if (!slurm_index && nvml.nvmlDeviceGetMinorNumber)
        nvml.nvmlDeviceGetMinorNumber(*handle, &identity->index);
    if (nvml.nvmlDeviceGetName)
        nvml.nvmlDeviceGetName(*handle, identity->model, sizeof identity->model - 1);
    if (nvml.nvmlDeviceGetUUID)
        nvml.nvmlDeviceGetUUID(*handle, identity->uuid, sizeof identity->uuid - 1);
    device_count++;
    return 0;
}

static int find_devices(const struct gpu_grant *grant, struct failure *failure)
{
    unsigned int visible = 0;
    int status = nvml.nvmlDeviceGetCount_v2(&visible);

    if (status != NVML_OK)
        return FAIL(failure, "NVML cannot count the GPUs: %s", nvml.nvmlErrorString(status));
    if (any_is_divided(visible))
        return FAIL(failure, "NVML has no figures for MIG slices");

    // On cgroup v2 a step sees all of its job's GPUs, though it may have been granted fewer.
    bool sees_the_grant = visible == grant->count;
    bool sees_the_job = !sees_the_grant && sees_only_the_jobs(visible);
    uint32_t count = sees_the_job ? MIN(visible, LEDGER_GPUS) : grant->count;
    device_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (add_device(sees_the_grant || sees_the_job ? i : grant->indexes[i],
                       sees_the_job ? NULL : &grant->indexes[i], failure) < 0)
            return -1;
    return 0;
}

static int open_nvml(const struct gpu_grant *grant, struct failure *failure)
{
    if (load_library(failure) < 0)
        return -1;
    int status = nvml.nvmlInit_v2();
    if (status != NVML_OK)
        return FAIL(failure, "NVML does not start: %s", nvml.nvmlErrorString(status));
    if (find_devices(grant, failure) == 0)
        return 0;
    nvml.nvmlShutdown();
    return -1;
}

static void read_memory(nvml_device_t device, struct gpu_sample *sample)
{
    struct nvml_memory_v2 newer = {.version = NVML_MEMORY_V2};
    struct nvml_memory older;

    if (CALL_IF_PRESENT(nvmlDeviceGetMemoryInfo_v2, device, &newer)) {
        sample->memory_used = cell_of(newer.used);
        sample->memory_total = cell_of(newer.total);
    } else if (nvml.nvmlDeviceGetMemoryInfo(device, &older) == NVML_OK) {
        sample->memory_used = cell_of(older.used);
        sample->memory_total = cell_of(older.total);
    }
}

static int read_nvml(struct gpu_sample samples[LEDGER_GPUS], struct failure *failure)
{
    for (int i = 0; i < device_count; i++) {
        nvml_device_t device = devices[i].handle;
        struct nvml_utilization rates;
        unsigned int milliwatts;
        unsigned long long millijoules;

        int status = nvml.nvmlDeviceGetUtilizationRates(device, &rates);
        if (status != NVML_OK)
            return FAIL(failure, "NVML cannot read GPU %u: %s", devices[i].identity.index,
                        nvml.nvmlErrorString(status));
        samples[i] = devices[i].identity;
        samples[i].percent = MIN(rates.gpu_percent, 100);
        read_memory(device, &samples[i]);
        if (CALL_IF_PRESENT(nvmlDeviceGetPowerUsage, device, &milliwatts))
            samples[i].power_mw = cell_of(milliwatts);
        if (CALL_IF_PRESENT(nvmlDeviceGetTotalEnergyConsumption, device, &millijoules))
            samples[i].energy_mj = cell_of(millijoules);
    }
    return device_count;
}

// NVML counts its users, and Slurm may be another.
static void close_nvml(void)
{
    nvml.nvmlShutdown();
}

const struct gpu_driver nvidia_driver = {open_nvml, read_nvml, close_nvml};
