// SPDX-License-Identifier: GPL-2.0-or-later
// NVIDIA GPUs, through NVML.
#include "plugins/spank/sources/gpu_nvml.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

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

#define NODE_GPUS_MAX 64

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

static int load_library_once(struct failure *failure)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;

    pthread_mutex_lock(&mutex);
    is_loaded = is_loaded || load_library(failure) == 0;
    int status = is_loaded ? 0 : -1;
    pthread_mutex_unlock(&mutex);
    return status;
}

static bool is_divided(nvml_device_t device)
{
    unsigned int current = 0, pending = 0;
    return CALL_IF_PRESENT(nvmlDeviceGetMigMode, device, &current, &pending) && current != 0;
}

// The GPUs that the step's cgroup lets it use, in NVML's order. One that is broken keeps its place
// as NULL, unless the cgroup's word is needed to tell whose it is.
static uint32_t list_allowed(unsigned int on_node, uint64_t denied_minors,
                             nvml_device_t allowed[NODE_GPUS_MAX])
{
    uint32_t count = 0;

    for (unsigned int i = 0, minor = 0; i < MIN(on_node, NODE_GPUS_MAX); i++) {
        nvml_device_t device = NULL;
        bool is_found = nvml.nvmlDeviceGetHandleByIndex_v2(i, &device) == NVML_OK;
        if (!denied_minors ||
            (is_found && CALL_IF_PRESENT(nvmlDeviceGetMinorNumber, device, &minor) &&
             minor < NODE_GPUS_MAX && !(denied_minors >> minor & 1)))
            allowed[count++] = is_found ? device : NULL;
    }
    return count;
}

// Without Slurm's number for it, it goes by that of its device file.
static void add_device(struct gpu_devices *devices, nvml_device_t handle,
                       const uint32_t *slurm_index)
{
    struct gpu_sample *identity = &devices->list[devices->count].identity;

    devices->list[devices->count++].handle = handle;
    *identity = (struct gpu_sample){.index = slurm_index ? *slurm_index : 0};
    if (!slurm_index)
        nvml.nvmlDeviceGetMinorNumber(handle, &identity->index);
    if (nvml.nvmlDeviceGetName)
        nvml.nvmlDeviceGetName(handle, identity->model, sizeof identity->model - 1);
    if (nvml.nvmlDeviceGetUUID)
        nvml.nvmlDeviceGetUUID(handle, identity->uuid, sizeof identity->uuid - 1);
}

static int find_devices(const struct gpu_grant *grant, struct gpu_devices *devices,
                        struct failure *failure)
{
    nvml_device_t allowed[NODE_GPUS_MAX];
    unsigned int on_node = 0;
    int status = nvml.nvmlDeviceGetCount_v2(&on_node);

    if (status != NVML_OK)
        return FAIL(failure, "NVML cannot count the GPUs: %s", nvml.nvmlErrorString(status));
    uint32_t count = list_allowed(on_node, grant->denied_minors, allowed);
    // Slurm counts each MIG slice, so on such a node its numbers are not NVML's.
    for (uint32_t i = 0; i < count; i++)
        if (allowed[i] && is_divided(allowed[i]))
            return FAIL(failure, "NVML has no figures for MIG slices");

    // On cgroup v2 a step may use all of its job's GPUs, though it may have been granted fewer.
    bool are_the_grant = count == grant->count,
         are_the_jobs = grant->denied_minors && count > grant->count;
    devices->count = 0;
    for (uint32_t i = 0; i < (are_the_jobs ? MIN(count, LEDGER_GPUS) : grant->count); i++) {
        uint32_t place = are_the_grant || are_the_jobs ? i
                         : grant->denied_minors        ? count
                                                       : grant->indexes[i];
        if (place >= count || !allowed[place])
            return FAIL(failure, "NVML does not find all of the job's");
        add_device(devices, allowed[place], are_the_jobs ? NULL : &grant->indexes[i]);
    }
    return 0;
}

static int open_nvml(const struct gpu_grant *grant, struct gpu_devices *devices,
                     struct failure *failure)
{
    if (load_library_once(failure) < 0)
        return -1;
    int status = nvml.nvmlInit_v2();
    if (status != NVML_OK)
        return FAIL(failure, "NVML does not start: %s", nvml.nvmlErrorString(status));
    if (find_devices(grant, devices, failure) == 0)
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

static int read_nvml(const struct gpu_devices *devices, struct gpu_sample samples[LEDGER_GPUS],
                     struct failure *failure)
{
    for (int i = 0; i < devices->count; i++) {
        nvml_device_t device = devices->list[i].handle;
        struct nvml_utilization rates;
        unsigned int milliwatts;
        unsigned long long millijoules;

        int status = nvml.nvmlDeviceGetUtilizationRates(device, &rates);
        if (status != NVML_OK)
            return FAIL(failure, "NVML cannot read GPU %u: %s", devices->list[i].identity.index,
                        nvml.nvmlErrorString(status));
        samples[i] = devices->list[i].identity;
        samples[i].percent = MIN(rates.gpu_percent, 100);
        read_memory(device, &samples[i]);
        if (CALL_IF_PRESENT(nvmlDeviceGetPowerUsage, device, &milliwatts))
            samples[i].power_mw = cell_of(milliwatts);
        if (CALL_IF_PRESENT(nvmlDeviceGetTotalEnergyConsumption, device, &millijoules))
            samples[i].energy_mj = cell_of(millijoules);
    }
    return 0;
}

// NVML counts its users, and other steps may be among them.
static void close_nvml(void)
{
    nvml.nvmlShutdown();
}

const struct gpu_driver nvidia_driver = {open_nvml, read_nvml, close_nvml};
