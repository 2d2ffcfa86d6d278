// SPDX-License-Identifier: GPL-2.0-or-later
// Reads AMD's GPUs and their partitions, from the files of the kernel's drivers amdgpu and KFD.
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/spank/gpus/driver.h"
#include "plugins/spank/sources/kernel_file.h"

#define KFD "/sys/class/kfd/kfd"
#define KFD_NODES_MAX 256
#define CARD "/sys/class/drm/renderD%u/device"

// An MI300X takes about 280 MiB for itself.
#define RESERVED_MAX_BYTES (512 * MIB)

// The firmware adds its percentage each millisecond, but is read through a cache.
#define ACTIVITY_GAP_MIN_MS 200
#define CREDIBLE_SHARE 1.1

// The members of gpu_place.ids. The last two are 0 without KFD.
enum { ID_RENDER_MINOR, ID_KFD_NODE, ID_KFD_GPU };

struct busy_total {
    bool is_known, has_bandwidth;
    uint32_t busy, bandwidth; // these wrap around
};

struct device {
    const char *root;
    struct gpu_place place;
    char card[PATH_MAX];
    uint64_t reserved_bytes;
    cell_t vram_bytes; // unknown if it has none of its own
    bool has_two_dies; // each is a GPU, and the first tells the power of both
    struct busy_total activity;
    bool has_counted; // its activity has been seen to grow
};

PRINTF_LIKE(3) static bool read_text(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return kernel_file_read(AT_FDCWD, path, text, size);
}

static cell_t read_number(const char *folder, const char *name)
{
    char text[32];
    uint64_t number;

    return read_text(text, sizeof text, "%s/%s", folder, name) &&
                   kernel_file_number(text, "", &number)
               ? cell_of(number)
               : CELL_UNKNOWN;
}

// A partition's render node has none of these files.
static struct gpu_place place_at(const char *root, uint32_t minor)
{
    struct gpu_place place = {&amd_driver, .ids = {minor}};
    char text[KIB];

    snprintf(place.file, sizeof place.file, "/dev/dri/renderD%u", minor);
    read_text(text, sizeof text, "%s" CARD "/uevent", root, minor);
    const char *slot = strstr(text, "PCI_SLOT_NAME="), *id = strstr(text, "PCI_ID=");
    if (slot)
        snprintf(place.address, sizeof place.address, "%.12s", strchr(slot, '=') + 1);
    snprintf(place.model, sizeof place.model, "AMD GPU%s%.9s", id ? " " : "",
             id ? strchr(id, '=') + 1 : "");
    if (read_text(text, sizeof text, "%s" CARD "/product_name", root, minor) && *text > ' ')
        snprintf(place.model, sizeof place.model, "%.*s", (int)strcspn(text, "\n"), text);
    // As ROCR_VISIBLE_DEVICES spells it. Most consumer cards have none.
    if (read_text(text, sizeof text, "%s" CARD "/unique_id", root, minor) &&
        strtoull(text, NULL, 16) > 0)
        snprintf(place.uuid, sizeof place.uuid, "GPU-%016llx", strtoull(text, NULL, 16));
    return place;
}

// The first has the whole card's files.
static bool is_partition(const char *root, uint32_t minor)
{
    char text[32];

    return !read_text(text, sizeof text, "%s" CARD "/vendor", root, minor) ||
           (read_text(text, sizeof text, "%s" CARD "/current_compute_partition", root, minor) &&
            strstr(text, "PX") && !strstr(text, "SPX"));
}

// KFD lists each partition as a node, at its card's address but for the function.
static size_t list_kfd(const char *root, struct gpu_place *places, size_t most)
{
    char node[PATH_MAX], text[4 * KIB];
    size_t count = 0;

    for (uint32_t i = 0; i < KFD_NODES_MAX && count < most; i++) {
        snprintf(node, sizeof node, "%s" KFD "/topology/nodes/%u", root, i);
        if (access(node, F_OK) < 0)
            break;
        // It is a CPU, or the caller's cgroup denies it.
        cell_t id = read_number(node, "gpu_id");
        if (id <= cell_of(0) || !read_text(text, sizeof text, "%s/properties", node))
            continue;
        struct gpu_place *place = &places[count++];
        unsigned location = (unsigned)kernel_file_number_or_0(text, "location_id");
        *place = place_at(root, (uint32_t)kernel_file_number_or_0(text, "drm_render_minor"));
        place->ids[ID_KFD_NODE] = i;
        place->ids[ID_KFD_GPU] = (uint32_t)(id - 1);
        snprintf(place->address, sizeof place->address, "%04x:%02x:%02x.%x",
                 (unsigned)kernel_file_number_or_0(text, "domain"), location >> 8,
                 location >> 3 & 31, location & 7);
        place->is_slice = is_partition(root, place->ids[ID_RENDER_MINOR]);
        if (place->is_slice && count > 1 &&
            strncmp(place[-1].address, place->address, strlen("0000:00:00")) == 0) {
            memcpy(place->model, place[-1].model, sizeof place->model);
            memcpy(place->uuid, place[-1].uuid, sizeof place->uuid);
        }
    }
    for (struct gpu_place *place = places; place < places + count; place++)
        if (place->is_slice && *place->uuid)
            sprintf(strchr(place->uuid, '\0'), "/%s", strchr(place->address, '.') + 1);
    return count;
}

static size_t list_places(const char *root, struct gpu_place *places, size_t most)
{
    char pattern[PATH_MAX];
    glob_t cards = {0};
    size_t count = list_kfd(root, places, most);

    // Those that only draw.
    snprintf(pattern, sizeof pattern, "%s/sys/class/drm/renderD*/device/gpu_busy_percent", root);
    glob(pattern, 0, NULL, &cards);
    for (size_t i = 0; i < cards.gl_pathc && count < most; i++) {
        const char *name = strstr(cards.gl_pathv[i] + strlen(root), "renderD");
        uint32_t minor = (uint32_t)strtoul(name + strlen("renderD"), NULL, 10);
        bool is_listed = false;
        for (size_t j = 0; j < count; j++)
            is_listed |= places[j].ids[ID_RENDER_MINOR] == minor;
        if (!is_listed)
            places[count++] = place_at(root, minor);
    }
    globfree(&cards);
    return count;
}

// Of the job's processes, or with NULL of all.
static cell_t process_memory(const struct device *device, const struct gpu_user *user)
{
    char folder[PATH_MAX], name[32];
    glob_t processes = {0};

    snprintf(folder, sizeof folder, "%s" KFD "/proc", device->root);
    if (device->place.ids[ID_KFD_GPU] == 0 || access(folder, X_OK) < 0)
        return CELL_UNKNOWN;
    snprintf(folder, sizeof folder, "%s" KFD "/proc/*", device->root);
    snprintf(name, sizeof name, "vram_%u", device->place.ids[ID_KFD_GPU]);
    glob(folder, GLOB_NOSORT, NULL, &processes);
    cell_t sum = cell_of(0);
    for (size_t i = 0; i < processes.gl_pathc && sum != CELL_UNKNOWN; i++) {
        cell_t bytes = read_number(processes.gl_pathv[i], name);
        pid_t pid = (pid_t)strtol(basename(processes.gl_pathv[i]), NULL, 10);
        enum process_owner owner = bytes <= cell_of(0) ? OWNER_OTHER
                                   : user              ? user->owner_of(user->context, pid)
                                                       : OWNER_JOB;
        sum = owner == OWNER_UNKNOWN ? CELL_UNKNOWN : owner == OWNER_JOB ? sum + bytes - 1 : sum;
    }
    globfree(&processes);
    return sum;
}

static void *open_device(const char *root, struct gpu_place *place, struct failure *failure)
{
    struct device *device = *place->file ? calloc(1, sizeof *device) : NULL;
    char text[KIB];

    if (!device) {
        failure_describe(failure, "the kernel does not list the job's");
        return NULL;
    }
    if (!*place->uuid)
        snprintf(place->uuid, sizeof place->uuid, "%s", place->address);
    device->root = root;
    device->place = *place;
    snprintf(device->card, sizeof device->card, "%s" CARD, root, place->ids[ID_RENDER_MINOR]);
    read_text(text, sizeof text, "%s/uevent", device->card);
    device->has_two_dies = strstr(text, "=1002:7408") || strstr(text, "=1002:740C"); // the MI250s
    // An MI300A has no VRAM, and some kernels crash when its mem_info_vram_used is read.
    cell_t total = read_number(device->card, "mem_info_vram_total");
    device->vram_bytes = total > cell_of(0) && !place->is_slice ? total : CELL_UNKNOWN;
    // What is in use while no process has any is the driver's own.
    cell_t used = device->vram_bytes == CELL_UNKNOWN
                      ? CELL_UNKNOWN
                      : read_number(device->card, "mem_info_vram_used");
    if (used != CELL_UNKNOWN && used <= RESERVED_MAX_BYTES &&
        process_memory(device, NULL) == cell_of(0))
        device->reserved_bytes = used - 1;
    return device;
}

// gpu_metrics is a struct whose header has its size, its format and its revision. Format 1 is that
// of cards, and has two sums side by side. Until the MI300 the second is of time, not of bandwidth.
static struct busy_total read_activity(const struct device *device)
{
    static const size_t offsets[] = {[1] = 80, 80, 80, 56, 120, 68, 76, 76};
    char path[PATH_MAX];
    uint8_t bytes[128];
    uint32_t sums[2];

    snprintf(path, sizeof path, "%s/gpu_metrics", device->card);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    if (fd >= 0)
        close(fd);
    size_t offset =
        size >= 4 && bytes[2] == 1 && bytes[3] < LENGTH(offsets) ? offsets[bytes[3]] : 0;
    if (offset == 0 || (size_t)size < offset + sizeof sums)
        return (struct busy_total){0};
    memcpy(sums, bytes + offset, sizeof sums);
    // What a card does not count is all ones.
    return (struct busy_total){sums[0] != UINT32_MAX, bytes[3] >= 4 && sums[1] != UINT32_MAX,
                               sums[0], sums[1]};
}

static void read_busy(struct device *device, int64_t passed_ms, struct gpu_reading *reading)
{
    struct gpu_sample *sample = &reading->sample;
    const struct busy_total before = device->activity, now = read_activity(device);
    double counted = (uint32_t)(now.busy - before.busy) / (100.0 * (double)MAX(passed_ms, 1));
    bool is_counted = before.is_known && now.is_known && passed_ms >= ACTIVITY_GAP_MIN_MS &&
                      counted <= CREDIBLE_SHARE;
    cell_t percent = read_number(device->card, "gpu_busy_percent");
    char state[32];

    device->activity = now;
    device->has_counted |= is_counted && counted > 0;
    // A card that sleeps refuses to be read.
    if (percent == CELL_UNKNOWN &&
        read_text(state, sizeof state, "%s/power/runtime_status", device->card) &&
        strcmp(state, "suspended\n") == 0)
        percent = cell_of(0);
    // Some kernels leave the sums at 0.
    if (is_counted && (device->has_counted || percent == cell_of(0))) {
        sample->busy = fmin(counted, 1);
        sample->exact_ms = passed_ms;
        reading->history_ms = device->has_counted ? MINUTE_MS : 0;
        if (now.has_bandwidth) {
            sample->efforts[EFFORT_BANDWIDTH] =
                fmin((uint32_t)(now.bandwidth - before.bandwidth) / (100.0 * (double)passed_ms), 1);
            sample->effort_ms = passed_ms;
        }
    } else if (percent != CELL_UNKNOWN) {
        sample->busy = (double)MIN(percent - 1, 100) / 100;
    } else {
        failure_describe(&reading->problem, "amdgpu's gpu_busy_percent cannot be read");
    }
}

static cell_t read_power_mw(const struct device *device)
{
    char pattern[PATH_MAX];
    glob_t sensors = {0};
    cell_t microwatts = CELL_UNKNOWN;

    snprintf(pattern, sizeof pattern, "%s/hwmon/hwmon*", device->card);
    if (glob(pattern, GLOB_NOSORT, NULL, &sensors) == 0 &&
        (microwatts = read_number(sensors.gl_pathv[0], "power1_average")) == CELL_UNKNOWN)
        microwatts = read_number(sensors.gl_pathv[0], "power1_input");
    globfree(&sensors);
    return microwatts <= cell_of(0) ? CELL_UNKNOWN : cell_of((microwatts - 1) / 1000);
}

static cell_t node_memory(const struct device *device)
{
    char text[KIB];
    uint64_t bytes;

    return read_text(text, sizeof text, "%s" KFD "/topology/nodes/%u/mem_banks/0/properties",
                     device->root, device->place.ids[ID_KFD_NODE]) &&
                   kernel_file_number(text, "size_in_bytes", &bytes)
               ? cell_of(bytes)
               : CELL_UNKNOWN;
}

static void read_device(void *data, const struct gpu_user *user, int64_t passed_ms,
                        struct gpu_reading *reading)
{
    struct device *device = data;
    struct gpu_sample *sample = &reading->sample;
    bool has_vram = device->vram_bytes != CELL_UNKNOWN;

    sample->memory_total = has_vram ? device->vram_bytes : node_memory(device);
    // A card's files tell of all its partitions and users together.
    if (user->shares || device->place.is_slice) {
        sample->memory_used = process_memory(device, user);
        failure_describe(&reading->problem,
                         "amdgpu tells only the memory of a job that has part of a GPU");
        return;
    }
    cell_t used =
        has_vram ? read_number(device->card, "mem_info_vram_used") : process_memory(device, NULL);
    if (used != CELL_UNKNOWN)
        sample->memory_used = cell_of(less_or_0(used - 1, device->reserved_bytes));
    read_busy(device, passed_ms, reading);
    if (!device->has_two_dies)
        sample->power_mw = read_power_mw(device);
}

const struct gpu_driver amd_driver = {
    .files = "/dev/dri/renderD*",
    .autodetect = "rsmi",
    .variable = "ROCR_VISIBLE_DEVICES",
    .list = list_places,
    .open = open_device,
    .read = read_device,
    .close = free,
};
