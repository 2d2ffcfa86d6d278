// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for NVML, as nvml.h describes it. Beside those of fake_gpus.h, these files in /run/gpus
// count if they exist:
//   N.mig       the card has the GPU instances 1 and 2
//   gpm         the cards are of Hopper's kind
//   no-samples  the driver keeps no ring of samples
//   fail, hang  every reading does that
//   blind       readings of how busy it is fail, and those of memory and power work
// It adds a line to "opened" for each card that it opens, and to "readings" for each read of
// memory.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/util/base.h"
#include "plugins/spank/gpus/nvml.h"
#include "tests/cluster/fake_gpus.h"

#define MEMORY_BYTES (16384ULL * MIB)
#define RESERVED_BYTES (500ULL * MIB)
#define SLICES 2
#define SAMPLE_MS 200
#define RING 40
#define LINES_MAX 4096
#define MPS_SERVER 1

enum { UNINITIALIZED = 1, INVALID_ARGUMENT = 2, NO_PERMISSION = 4, UNKNOWN = 999 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define DECLARE(needed, result, name, parameters) EXPORT result name parameters;
NVML_FUNCTIONS(DECLARE)

struct nvml_device {
    unsigned int card, instance; // the second is 0 for the whole card
};

struct nvml_gpm_sample {
    struct nvml_device device;
    long long ms;
};

struct line {
    long long percent, mib, pid, from, until, sm, busy_ms, period_ms;
    bool is_mps;
};

static struct nvml_device devices[CARDS][1 + SLICES] = {{{0, 0}, {0, 1}, {0, 2}},
                                                        {{1, 0}, {1, 1}, {1, 2}},
                                                        {{2, 0}, {2, 1}, {2, 2}},
                                                        {{3, 0}, {3, 1}, {3, 2}}};
static atomic_int users;
static _Thread_local struct line lines[LINES_MAX];
static _Thread_local size_t line_count;

static long long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static bool is_set(const char *format, unsigned int card)
{
    char path[64] = "/run/gpus/";

    snprintf(path + strlen(path), 32, format, card);
    return access(path, F_OK) == 0;
}

static void note(const char *path, unsigned int card)
{
    FILE *file = fopen(path, "ae");

    if (file) {
        fprintf(file, "%u\n", card);
        fclose(file);
    }
}

static long long number_after(const char *text, const char *key, long long otherwise)
{
    return strstr(text, key) ? strtoll(strstr(text, key) + strlen(key), NULL, 10) : otherwise;
}

static int load(const struct nvml_device *device)
{
    char path[32], text[128];

    while (is_set("hang", 0))
        sleep(1);
    if (users <= 0 || is_set("fail", 0))
        return users <= 0 ? UNINITIALIZED : UNKNOWN;
    snprintf(path, sizeof path, device->instance ? "/run/gpus/%u-gi%u" : "/run/gpus/%u",
             device->card, device->instance);
    FILE *file = fopen(path, "re");
    for (line_count = 0; file && line_count < LINES_MAX && fgets(text, sizeof text, file);
         line_count++) {
        struct line *line = &lines[line_count];
        *line = (struct line){number_after(text, "", 0),
                              number_after(text, " ", 0),
                              number_after(text, "pid=", 0),
                              number_after(text, "from=", 0),
                              INT64_MAX,
                              number_after(text, "sm=", 90),
                              number_after(text, "burst=", 1),
                              number_after(text, "/", 1),
                              strstr(text, "mps")};
        size_t before = line_count;
        while (before > 0 && lines[before - 1].pid != line->pid)
            before--;
        if (before > 0)
            lines[before - 1].until = line->from;
    }
    if (file)
        fclose(file);
    return NVML_OK;
}

static long long busy_until(const struct line *line, long long ms)
{
    ms = MAX(MIN(ms, line->until), line->from);
    return ms / line->period_ms * line->busy_ms + MIN(ms % line->period_ms, line->busy_ms);
}

static double percent_of(const struct line *line, long long from, long long to)
{
    return (double)(line->percent * (busy_until(line, to) - busy_until(line, from))) /
           (double)(to - from);
}

static double percent_between(long long from, long long to, bool of_sms)
{
    double sum = 0;

    for (const struct line *line = lines; line < lines + line_count; line++)
        sum += percent_of(line, from, to) * (of_sms ? (double)line->sm / 100 : 1);
    return MIN(sum, 100);
}

static unsigned int sample_at(long long ms)
{
    ms -= ms % SAMPLE_MS;
    return (unsigned int)(percent_between(ms - SAMPLE_MS, ms, false) + 0.5);
}

static bool holds_now(const struct line *line)
{
    return line->from <= now_ms() && now_ms() < line->until && line->mib > 0;
}

static bool is_divided(nvml_device_t device)
{
    return is_set("%u.mig", device->card);
}

int nvmlInit_v2(void)
{
    users++;
    return NVML_OK;
}

int nvmlShutdown(void)
{
    return users-- > 0 ? NVML_OK : UNINITIALIZED;
}

const char *nvmlErrorString(int status)
{
    return status == NVML_NOT_SUPPORTED ? "Not Supported"
           : status == NVML_NOT_FOUND   ? "Not Found"
                                        : "Unknown Error";
}

static int open_card(unsigned int card, unsigned int instance, nvml_device_t *device)
{
    char path[32];

    if (card >= CARDS || instance > SLICES)
        return NVML_NOT_FOUND;
    snprintf(path, sizeof path, "/dev/nvidia%u", MINOR_OF(card));
    if (access(path, R_OK | W_OK) < 0)
        return NO_PERMISSION;
    note("/run/gpus/opened", card);
    *device = &devices[card][instance];
    return users > 0 ? NVML_OK : UNINITIALIZED;
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
    *count = CARDS;
    return NVML_OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvml_device_t *device)
{
    return open_card(CARDS - 1 - index, 0, device);
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvml_device_t *device)
{
    return open_card((unsigned int)strtoul(strchr(address, ':') + 1, NULL, 16) >> 4, 0, device);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device_t *device)
{
    return open_card((unsigned int)strtoul(uuid + strlen("GPU-"), NULL, 16),
                     (unsigned int)strtoul(strrchr(uuid, '-') + 1, NULL, 16), device);
}

int nvmlDeviceGetPciInfo_v3(nvml_device_t device, struct nvml_pci *pci)
{
    snprintf(pci->address, sizeof pci->address, ADDRESS_FORMAT, device->card);
    return NVML_OK;
}

int nvmlDeviceGetMinorNumber(nvml_device_t device, unsigned int *minor)
{
    *minor = MINOR_OF(device->card);
    return NVML_OK;
}

int nvmlDeviceGetName(nvml_device_t device, char *name, unsigned int size)
{
    snprintf(name, size, "Stand-in GPU%s", device->instance ? " MIG 3g.8gb" : "");
    return NVML_OK;
}

int nvmlDeviceGetUUID(nvml_device_t device, char *uuid, unsigned int size)
{
    snprintf(uuid, size, "%s-" UUID_FORMAT, device->instance ? "MIG" : "GPU", device->card,
             device->instance);
    return NVML_OK;
}

static int load_activity(const struct nvml_device *device)
{
    return is_set("blind", 0) ? UNKNOWN : load(device);
}

int nvmlDeviceGetUtilizationRates(nvml_device_t device, struct nvml_utilization *rates)
{
    int status = is_divided(device) ? NVML_NOT_SUPPORTED : load_activity(device);

    *rates = (struct nvml_utilization){.gpu_percent = sample_at(now_ms())};
    return status;
}

// An idle GPU gets no samples, and the ring does not start with its oldest.
int nvmlDeviceGetSamples(nvml_device_t device, nvml_sampling_t which, unsigned long long after_us,
                         nvml_value_type_t *type, unsigned int *count, struct nvml_sample *samples)
{
    int status = is_divided(device) || is_set("no-samples", 0) || which != NVML_BUSY_SAMPLES
                     ? NVML_NOT_SUPPORTED
                     : load_activity(device);
    long long newest = now_ms() / SAMPLE_MS;
    unsigned int found = 0;

    for (long long slot = 0; status == NVML_OK && slot < RING; slot++) {
        long long ms = (newest - (newest - slot) % RING) * SAMPLE_MS;
        if (sample_at(ms) == 0 || (unsigned long long)ms * 1000 <= after_us ||
            (samples && found == *count))
            continue;
        if (samples)
            samples[found] = (struct nvml_sample){(unsigned long long)ms * 1000, {sample_at(ms)}};
        found++;
    }
    *type = NVML_UNSIGNED_INT;
    *count = found;
    return status == NVML_OK && found == 0 ? NVML_NOT_FOUND : status;
}

int nvmlDeviceGetMemoryInfo_v2(nvml_device_t device, struct nvml_memory_v2 *memory)
{
    unsigned long long used = 0, total = MEMORY_BYTES / (device->instance ? SLICES : 1);
    int status = memory->version == NVML_MEMORY_V2 ? load(device) : INVALID_ARGUMENT;

    note("/run/gpus/readings", device->card);
    for (const struct line *line = lines; line < lines + line_count; line++)
        used += holds_now(line) ? (unsigned long long)line->mib * MIB : 0;
    *memory = (struct nvml_memory_v2){NVML_MEMORY_V2, total, RESERVED_BYTES,
                                      total - RESERVED_BYTES - used, used};
    return status;
}

int nvmlDeviceGetMemoryInfo(nvml_device_t device, struct nvml_memory *memory)
{
    struct nvml_memory_v2 newer = {.version = NVML_MEMORY_V2};
    int status = nvmlDeviceGetMemoryInfo_v2(device, &newer);

    *memory = (struct nvml_memory){newer.total, newer.free, newer.used + newer.reserved};
    return status;
}

int nvmlDeviceGetPowerUsage(nvml_device_t device, unsigned int *milliwatts)
{
    int status = load(device);

    *milliwatts = 50000 + 2000 * sample_at(now_ms());
    return status;
}

int nvmlDeviceGetTotalEnergyConsumption(nvml_device_t device, unsigned long long *millijoules)
{
    int status = load(device);
    long long ms = now_ms();

    *millijoules = 50 * (unsigned long long)ms;
    for (const struct line *line = lines; line < lines + line_count; line++)
        *millijoules +=
            (unsigned long long)(2 * line->percent * (busy_until(line, ms) - busy_until(line, 0)));
    return status;
}

static int list_processes(nvml_device_t device, bool of_mps, unsigned int *count,
                          struct nvml_process *list)
{
    unsigned int room = *count;
    int status = load(device);

    *count = 0;
    for (const struct line *line = lines; line < lines + line_count; line++)
        if (holds_now(line) && line->is_mps == of_mps && (*count)++ < room)
            list[*count - 1] = (struct nvml_process){(unsigned int)line->pid,
                                                     (unsigned long long)line->mib * MIB, ~0U, ~0U};
    return *count > room ? NVML_TOO_SMALL : status;
}

int nvmlDeviceGetComputeRunningProcesses_v2(nvml_device_t device, unsigned int *count,
                                            struct nvml_process *list)
{
    return list_processes(device, false, count, list);
}

// Here each process that computes also draws.
int nvmlDeviceGetGraphicsRunningProcesses_v2(nvml_device_t device, unsigned int *count,
                                             struct nvml_process *list)
{
    return list_processes(device, false, count, list);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(nvml_device_t device, unsigned int *count,
                                               struct nvml_process *list)
{
    return list_processes(device, true, count, list);
}

// One sample for each process that has worked since then, also if it has ended.
int nvmlDeviceGetProcessUtilization(nvml_device_t device, struct nvml_process_use *list,
                                    unsigned int *count, unsigned long long after_us)
{
    int status = is_divided(device) ? NVML_NOT_SUPPORTED : load(device);
    long long to = now_ms(), from = MAX((long long)after_us / 1000, to - SECOND_MS);
    unsigned int found = 0, i;

    for (const struct line *line = lines;
         status == NVML_OK && from < to && line < lines + line_count; line++) {
        unsigned int pid = line->is_mps ? MPS_SERVER : (unsigned int)line->pid;
        unsigned int percent = (unsigned int)(percent_of(line, from, to) + 0.5);
        for (i = 0; i < found && list[i].pid != pid;)
            i++;
        if (percent > 0 && i == found && found == *count)
            return NVML_TOO_SMALL;
        if (percent > 0 && i == found)
            list[found++] =
                (struct nvml_process_use){pid, .time_us = (unsigned long long)to * 1000};
        if (percent > 0)
            list[i].percent += percent;
    }
    *count = found;
    return status == NVML_OK && found == 0 ? NVML_NOT_FOUND : status;
}

int nvmlDeviceGetMigMode(nvml_device_t device, unsigned int *current, unsigned int *pending)
{
    *current = *pending = is_divided(device);
    return NVML_OK;
}

int nvmlDeviceGetMaxMigDeviceCount(nvml_device_t device, unsigned int *count)
{
    *count = is_divided(device) ? 7 : 0;
    return NVML_OK;
}

int nvmlDeviceGetMigDeviceHandleByIndex(nvml_device_t device, unsigned int index,
                                        nvml_device_t *slice)
{
    *slice = &devices[device->card][index == 0 ? 2 : 1];
    return index == 0 || index == 2 ? NVML_OK : NVML_NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvml_device_t slice, nvml_device_t *device)
{
    *device = &devices[slice->card][0];
    return slice->instance ? NVML_OK : INVALID_ARGUMENT;
}

int nvmlDeviceGetGpuInstanceId(nvml_device_t slice, unsigned int *id)
{
    *id = slice->instance;
    return slice->instance ? NVML_OK : INVALID_ARGUMENT;
}

int nvmlDeviceGetComputeInstanceId(nvml_device_t slice, unsigned int *id)
{
    *id = 0;
    return slice->instance ? NVML_OK : INVALID_ARGUMENT;
}

int nvmlGpmQueryDeviceSupport(nvml_device_t device, struct nvml_gpm_support *support)
{
    (void)device;
    support->is_supported = is_set("gpm", 0);
    return support->version == NVML_GPM_VERSION ? NVML_OK : INVALID_ARGUMENT;
}

int nvmlGpmSampleAlloc(nvml_gpm_sample_t *sample)
{
    return (*sample = calloc(1, sizeof **sample)) ? NVML_OK : UNKNOWN;
}

int nvmlGpmSampleFree(nvml_gpm_sample_t sample)
{
    free(sample);
    return NVML_OK;
}

int nvmlGpmMigSampleGet(nvml_device_t device, unsigned int gpu_instance, nvml_gpm_sample_t sample)
{
    int status = is_set("gpm", 0) ? load(device) : NVML_NOT_SUPPORTED;

    if (status == NVML_OK)
        *sample = (struct nvml_gpm_sample){{device->card, gpu_instance}, now_ms()};
    return status;
}

int nvmlGpmSampleGet(nvml_device_t device, nvml_gpm_sample_t sample)
{
    return nvmlGpmMigSampleGet(device, device->instance, sample);
}

// Occupancy is half of the SM activity, tensor activity a quarter, and bandwidth a fifth. The
// array is written to the length that it has in CUDA 13.2.
int nvmlGpmMetricsGet(struct nvml_gpm_question *question)
{
    long long from = question->earlier->ms, to = question->later->ms;
    int status = question->version == NVML_GPM_VERSION && from > 0 && to > from + 100
                     ? load_activity(&question->later->device)
                     : INVALID_ARGUMENT;

    for (unsigned int i = 0; status == NVML_OK && i < 333; i++) {
        struct nvml_gpm_metric *metric = &question->metrics[i];
        unsigned int id = i < question->count ? metric->id : 0;
        double share = id == GPM_OCCUPANCY   ? 0.5
                       : id == GPM_TENSOR    ? 0.25
                       : id == GPM_BANDWIDTH ? 0.2
                                             : 1;
        metric->status = id ? NVML_OK : INVALID_ARGUMENT;
        metric->percent = id ? share * percent_between(from, to, id != GPM_BUSY) : 0;
    }
    return status;
}
