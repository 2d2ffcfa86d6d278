// SPDX-License-Identifier: GPL-2.0-or-later
// Reads NVIDIA's GPUs and their MIG slices, through NVML.
#include "plugins/spank/gpus/nvidia.h"

#include <stdlib.h>

// GPM's counters are refreshed every 100 ms.
#define GPM_GAP_MIN_MS 200

// The longest time that nvmlDeviceGetUtilizationRates may cover.
#define RATES_MS SECOND_MS

#define RING_MAX 65536

struct device {
    struct nvidia_handles handles;
    uint32_t gpu_instance;
    struct nvidia_ring ring;
    bool has_read_ring;
    struct nvidia_processes processes;

    // Hopper and later have counters, which tell the averages between two samples.
    struct nvml_gpm_question gpm; // its samples are NULL if there are none
    int64_t gpm_age_ms;           // of the earlier sample; -1 until there is one
};

static void close_gpm(struct device *device)
{
    if (device->gpm.earlier)
        (void)NVML_CALL(nvmlGpmSampleFree, device->gpm.earlier);
    if (device->gpm.later)
        (void)NVML_CALL(nvmlGpmSampleFree, device->gpm.later);
    device->gpm.earlier = device->gpm.later = NULL;
}

static void *open_device(const char *root, struct gpu_place *place, struct failure *failure)
{
    struct device *device = calloc(1, sizeof *device);
    struct nvml_gpm_support support = {NVML_GPM_VERSION, false};

    (void)root;
    if (device ? nvidia_find(place, &device->handles, failure) : FAIL(failure, "out of memory")) {
        free(device);
        return NULL;
    }
    device->gpu_instance = place->ids[ID_GPU_INSTANCE];
    device->gpm_age_ms = -1;
    if (NVML_CALL(nvmlGpmQueryDeviceSupport, device->handles.card, &support) != NVML_OK ||
        !support.is_supported || NVML_CALL(nvmlGpmSampleAlloc, &device->gpm.earlier) != NVML_OK ||
        NVML_CALL(nvmlGpmSampleAlloc, &device->gpm.later) != NVML_OK)
        close_gpm(device);
    return device;
}

static void close_device(void *device)
{
    close_gpm(device);
    free(device);
    nvml.nvmlShutdown();
}

static bool is_slice(const struct device *device)
{
    return device->handles.own != device->handles.card;
}

static void read_memory(nvml_device_t handle, struct gpu_sample *sample)
{
    struct nvml_memory_v2 newer = {.version = NVML_MEMORY_V2};
    struct nvml_memory older;

    if (NVML_CALL(nvmlDeviceGetMemoryInfo_v2, handle, &newer) == NVML_OK) {
        sample->memory_used = cell_of(newer.used);
        sample->memory_total = cell_of(newer.total);
    } else if (nvml.nvmlDeviceGetMemoryInfo(handle, &older) == NVML_OK) {
        sample->memory_used = nvidia_process_memory(handle);
        sample->memory_total = cell_of(older.total);
    }
}

static double share_of(const struct nvml_gpm_metric *metric)
{
    return metric->status == NVML_OK && metric->percent >= 0 ? fmin(metric->percent / 100, 1) : NAN;
}

// Returns the busy share over the sample's `effort_ms`. After a failure, the next call covers both.
static double read_gpm(struct device *device, int64_t passed_ms, struct gpu_sample *sample)
{
    static const unsigned int ids[GPU_EFFORTS + 1] = {[EFFORT_SM] = GPM_SM,
                                                      [EFFORT_OCCUPANCY] = GPM_OCCUPANCY,
                                                      [EFFORT_TENSOR] = GPM_TENSOR,
                                                      [EFFORT_BANDWIDTH] = GPM_BANDWIDTH,
                                                      [GPU_EFFORTS] = GPM_BUSY};
    struct nvml_gpm_question *gpm = &device->gpm;
    nvml_gpm_sample_t later = gpm->later;
    bool has_earlier = device->gpm_age_ms >= 0;
    double busy = NAN;

    device->gpm_age_ms += has_earlier ? passed_ms : 0;
    if (!later || (has_earlier && device->gpm_age_ms < GPM_GAP_MIN_MS) ||
        (is_slice(device)
             ? NVML_CALL(nvmlGpmMigSampleGet, device->handles.card, device->gpu_instance, later)
             : NVML_CALL(nvmlGpmSampleGet, device->handles.card, later)) != NVML_OK)
        return NAN;
    gpm->version = NVML_GPM_VERSION;
    gpm->count = LENGTH(ids);
    for (size_t i = 0; i < LENGTH(ids); i++)
        gpm->metrics[i] = (struct nvml_gpm_metric){.id = ids[i], .status = NVML_NOT_SUPPORTED};
    if (has_earlier && NVML_CALL(nvmlGpmMetricsGet, gpm) == NVML_OK) {
        for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
            sample->efforts[effort] = share_of(&gpm->metrics[effort]);
        sample->effort_ms = device->gpm_age_ms;
        busy = share_of(&gpm->metrics[GPU_EFFORTS]);
    }
    gpm->later = gpm->earlier;
    gpm->earlier = later;
    device->gpm_age_ms = 0;
    return busy;
}

// Returns NVML_NOT_FOUND if the driver has no new sample.
static int read_ring(struct device *device, int64_t passed_ms, struct gpu_sample *sample)
{
    nvml_device_t card = device->handles.card;
    nvml_value_type_t type;
    unsigned int count = 0;
    int status = NVML_CALL(nvmlDeviceGetSamples, card, NVML_BUSY_SAMPLES, 0, &type, &count, NULL);
    bool is_first = !device->has_read_ring;

    device->has_read_ring |= status == NVML_OK || status == NVML_NOT_FOUND;
    if (status != NVML_OK)
        return status;
    // More may come between the two calls.
    count = MIN(count, RING_MAX) + 16;
    struct nvml_sample *samples = calloc(count, sizeof *samples);
    status = samples ? nvml.nvmlDeviceGetSamples(card, NVML_BUSY_SAMPLES, 0, &type, &count, samples)
                     : NVML_TOO_SMALL;
    if (status == NVML_OK && type != NVML_UNSIGNED_INT)
        status = NVML_NOT_SUPPORTED;
    // What it holds at first may be an earlier job's.
    if (status == NVML_OK &&
        (!nvidia_ring_take(&device->ring, samples, count, is_first ? 0 : passed_ms,
                           is_first ? &(struct gpu_sample){.busy = 0} : sample) ||
         is_first))
        status = NVML_NOT_FOUND;
    free(samples);
    return status;
}

static void read_busy(struct device *device, int64_t passed_ms, struct gpu_reading *reading)
{
    struct gpu_sample *sample = &reading->sample;
    struct nvml_utilization rates;
    double counted = read_gpm(device, passed_ms, sample);
    int ring = is_slice(device) ? NVML_NOT_SUPPORTED : read_ring(device, passed_ms, sample);
    int status;

    if (ring == NVML_OK) {
        reading->history_ms = device->ring.length_ms;
    } else if (!isnan(counted)) {
        sample->busy = counted;
        sample->exact_ms = sample->effort_ms;
        reading->history_ms = MINUTE_MS;
    } else if (is_slice(device)) {
        if (!device->gpm.later)
            failure_describe(&reading->problem, "NVML tells only the memory of this MIG slice");
    } else if ((status = nvml.nvmlDeviceGetUtilizationRates(device->handles.card, &rates)) !=
               NVML_OK) {
        failure_describe(&reading->problem, "NVML failed: %s", nvml.nvmlErrorString(status));
    } else if (ring == NVML_NOT_FOUND) {
        // It is idle, or its next sample is not yet due, or else the ring does not work.
        bool is_explained =
            rates.gpu_percent == 0 || (device->ring.length_ms > 0 && passed_ms <= RATES_MS);
        sample->busy = MIN(rates.gpu_percent, 100) / 100.0;
        sample->exact_ms = is_explained ? passed_ms : 0;
        reading->history_ms = is_explained ? device->ring.length_ms : 0;
    } else if (device->ring.length_ms == 0) {
        sample->busy = MIN(rates.gpu_percent, 100) / 100.0;
    } else {
        failure_describe(&reading->problem, "NVML failed: %s", nvml.nvmlErrorString(ring));
    }
}

static void read_device(void *data, const struct gpu_user *user, int64_t passed_ms,
                        struct gpu_reading *reading)
{
    struct device *device = data;
    struct gpu_sample *sample = &reading->sample;
    unsigned int milliwatts;
    unsigned long long millijoules;

    read_memory(device->handles.own, sample);
    if (user->shares || device->handles.has_siblings) {
        sample->memory_used = CELL_UNKNOWN;
        nvidia_read_own(&device->processes, device->handles.own, user, passed_ms, reading);
        return;
    }
    read_busy(device, passed_ms, reading);
    // Power is the whole card's.
    if (is_slice(device))
        return;
    if (NVML_CALL(nvmlDeviceGetPowerUsage, device->handles.card, &milliwatts) == NVML_OK)
        sample->power_mw = cell_of(milliwatts);
    if (NVML_CALL(nvmlDeviceGetTotalEnergyConsumption, device->handles.card, &millijoules) ==
        NVML_OK)
        sample->energy_mj = cell_of(millijoules);
}

const struct gpu_driver nvidia_driver = {
    .files = "/dev/{nvidia[0-9]*,nvidia-caps/nvidia-cap*}",
    .autodetect = "nvml nvidia",
    .variable = "CUDA_VISIBLE_DEVICES",
    .order_variable = "CUDA_DEVICE_ORDER",
    .list = nvidia_list,
    .open = open_device,
    .read = read_device,
    .close = close_device,
};
