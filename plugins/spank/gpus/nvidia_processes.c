// SPDX-License-Identifier: GPL-2.0-or-later
// One job's part of an NVIDIA GPU that several share.
#include <limits.h>
#include <stdlib.h>

#include "common/util/clock.h"
#include "plugins/spank/gpus/nvidia.h"

// The driver has been seen to keep 4096 samples.
#define USES_MAX 8192

typedef nvml_status_t list_fn(nvml_device_t device, unsigned int *count, struct nvml_process *list);

static struct nvidia_process *find(struct nvidia_processes *known, pid_t pid)
{
    for (size_t i = 0; i < known->count; i++)
        if (known->list[i].pid == pid)
            return &known->list[i];
    return NULL;
}

// A process that computes and draws is in two lists, each time with all its memory.
static int add_list(struct nvidia_processes *into, list_fn *list, nvml_device_t device)
{
    struct nvml_process found[NVIDIA_PROCESSES_MAX];
    unsigned int count = (unsigned int)(NVIDIA_PROCESSES_MAX - into->count);
    int status = list ? list(device, &count, found) : NVML_NOT_SUPPORTED;

    for (unsigned int i = 0; status == NVML_OK && i < count; i++)
        if (!find(into, (pid_t)found[i].pid))
            into->list[into->count++] =
                (struct nvidia_process){(pid_t)found[i].pid, .memory = found[i].memory};
    return status;
}

static int add_ordinary(struct nvidia_processes *into, nvml_device_t device)
{
    int status = add_list(into, nvml.nvmlDeviceGetComputeRunningProcesses_v2, device);

    add_list(into, nvml.nvmlDeviceGetGraphicsRunningProcesses_v2, device);
    return status;
}

static cell_t memory_of_own(const struct nvidia_processes *known)
{
    uint64_t sum = 0;

    for (const struct nvidia_process *each = known->list; each < known->list + known->count;
         each++) {
        if (each->owner == OWNER_OTHER)
            continue;
        if (each->owner == OWNER_UNKNOWN || each->memory == ULLONG_MAX)
            return CELL_UNKNOWN;
        sum += each->memory;
    }
    return cell_of(sum);
}

cell_t nvidia_process_memory(nvml_device_t device)
{
    struct nvidia_processes all = {.count = 0};

    if (add_ordinary(&all, device) != NVML_OK)
        return CELL_UNKNOWN;
    for (size_t i = 0; i < all.count; i++)
        all.list[i].owner = OWNER_JOB;
    return memory_of_own(&all);
}

// One that has ended is known from the reading before.
static enum process_owner owner_of(struct nvidia_processes *known, const struct gpu_user *user,
                                   pid_t pid)
{
    enum process_owner owner = user->owner_of(user->context, pid);
    const struct nvidia_process *before = owner == OWNER_UNKNOWN ? find(known, pid) : NULL;

    return before ? before->owner : owner;
}

static int by_pid(const void *left, const void *right)
{
    return COMPARE(((const struct nvml_process_use *)left)->pid,
                   ((const struct nvml_process_use *)right)->pid);
}

// Some drivers count entries that they have not filled. Returns how many are left.
static size_t drop_junk(struct nvml_process_use *uses, size_t count, unsigned long long after_us)
{
    unsigned long long latest_us = (unsigned long long)(wall_ms() + MINUTE_MS) * 1000;
    size_t kept = 0;

    for (const struct nvml_process_use *use = uses; use < uses + count; use++)
        if (use->pid > 0 && use->percent <= 100 && use->time_us > after_us &&
            use->time_us < latest_us)
            uses[kept++] = *use;
    return kept;
}

// The driver may give a process several samples. It does not say what time each covers.
static void add_up_uses(struct nvidia_processes *known, const struct gpu_user *user,
                        struct nvml_process_use *uses, size_t count, int64_t passed_ms,
                        struct gpu_reading *reading)
{
    double percent = 0;

    count = drop_junk(uses, count, known->newest_us);
    qsort(uses, count, sizeof *uses, by_pid);
    for (size_t first = 0, next = 0; first < count; first = next) {
        double sum = 0;
        for (; next < count && uses[next].pid == uses[first].pid; next++) {
            sum += uses[next].percent;
            known->newest_us = MAX(known->newest_us, uses[next].time_us);
        }
        enum process_owner owner =
            sum > 0 ? owner_of(known, user, (pid_t)uses[first].pid) : OWNER_OTHER;
        percent += owner == OWNER_JOB     ? sum / (double)(next - first)
                   : owner == OWNER_OTHER ? 0
                                          : NAN;
    }
    if (isnan(percent))
        failure_describe(&reading->problem, "a process ended before its job was known");
    else
        reading->sample.busy = fmin(percent / 100, 1);
    reading->sample.exact_ms = percent == 0 ? passed_ms : 0;
}

static void read_use(struct nvidia_processes *known, nvml_device_t device,
                     const struct gpu_user *user, int64_t passed_ms, struct gpu_reading *reading)
{
    struct nvml_process_use *uses = calloc(USES_MAX, sizeof *uses);
    unsigned int count = USES_MAX;
    int status =
        uses ? NVML_CALL(nvmlDeviceGetProcessUtilization, device, uses, &count, known->newest_us)
             : NVML_TOO_SMALL;

    if (status == NVML_OK || status == NVML_NOT_FOUND)
        add_up_uses(known, user, uses, status == NVML_OK ? MIN(count, USES_MAX) : 0, passed_ms,
                    reading);
    else
        failure_describe(&reading->problem, "NVML does not tell the use of each process: %s",
                         nvml.nvmlErrorString(status));
    free(uses);
}

void nvidia_read_own(struct nvidia_processes *known, nvml_device_t device,
                     const struct gpu_user *user, int64_t passed_ms, struct gpu_reading *reading)
{
    struct nvidia_processes now = {.has_used_mps = known->has_used_mps};
    int mps_status = add_list(&now, nvml.nvmlDeviceGetMPSComputeRunningProcesses_v2, device);
    size_t clients = now.count;
    bool is_listed =
        add_ordinary(&now, device) == NVML_OK && (mps_status == NVML_OK || !user->has_mps);

    for (size_t i = 0; i < now.count; i++) {
        now.list[i].owner = owner_of(known, user, now.list[i].pid);
        now.has_used_mps |= i < clients && now.list[i].owner == OWNER_JOB;
    }
    if (is_listed)
        reading->sample.memory_used = memory_of_own(&now);
    if (now.has_used_mps)
        failure_describe(&reading->problem,
                         "NVML counts the work of MPS clients as their server's");
    else if (!is_listed)
        failure_describe(&reading->problem, "NVML does not list the processes on a shared GPU");
    else
        read_use(known, device, user, passed_ms, reading);
    reading->sample.hides_work = now.has_used_mps;
    now.newest_us = known->newest_us;
    *known = now;
}
