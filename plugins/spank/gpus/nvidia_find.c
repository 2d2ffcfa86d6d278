// SPDX-License-Identifier: GPL-2.0-or-later
// Lists NVIDIA's GPUs and their MIG slices, and gets NVML's handle for one.
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "plugins/spank/gpus/nvidia.h"
#include "plugins/spank/sources/kernel_file.h"

#define AS_SYMBOL(needed, result, name, parameters) {#name, needed, &nvml.name},

struct nvml_functions nvml;

// It is never unloaded: a call may be stuck in it.
static int load_library(struct failure *failure)
{
    static const struct {
        const char *name;
        bool needed;
        void *pointer;
    } symbols[] = {NVML_FUNCTIONS(AS_SYMBOL)};
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return FAIL(failure, NVML_LIBRARY " cannot be loaded");
    for (size_t i = 0; i < LENGTH(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && symbols[i].needed)
            return FAIL(failure, NVML_LIBRARY " lacks %s", symbols[i].name);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return 0;
}

// NVML counts its users, and lets go of the GPUs when the last has shut it down.
static int start_nvml(struct failure *failure)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;

    pthread_mutex_lock(&mutex);
    bool can_start = is_loaded = is_loaded || load_library(failure) == 0;
    pthread_mutex_unlock(&mutex);
    if (!can_start)
        return -1;
    int status = nvml.nvmlInit_v2();
    return status == NVML_OK
               ? 0
               : FAIL(failure, "NVML does not start: %s", nvml.nvmlErrorString(status));
}

static void name_place(nvml_device_t device, struct gpu_place *place)
{
    char text[GPU_TEXT_BYTES] = "";

    if (NVML_CALL(nvmlDeviceGetName, device, text, sizeof text - 1) == NVML_OK)
        memcpy(place->model, text, sizeof text);
    if (NVML_CALL(nvmlDeviceGetUUID, device, text, sizeof text - 1) == NVML_OK)
        memcpy(place->uuid, text, sizeof text);
}

static struct gpu_place card_at(uint32_t minor)
{
    struct gpu_place place = {&nvidia_driver, .ids = {minor}};

    snprintf(place.file, sizeof place.file, "/dev/nvidia%u", minor);
    return place;
}

// Of a line such as "Model: \t NVIDIA H100".
static void copy_value(const char *text, const char *key, char value[GPU_TEXT_BYTES])
{
    const char *start = strstr(text, key);

    start = start ? start + strlen(key) + strspn(start + strlen(key), " \t") : "";
    snprintf(value, GPU_TEXT_BYTES, "%.*s", (int)strcspn(start, "\n"), start);
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

// Each compute instance has a file such as gpu0/mig/gi1/ci0/access, which names its device file.
static size_t list_slices(const char *root, const struct gpu_place *card, struct gpu_place *places,
                          size_t most)
{
    char pattern[PATH_MAX], text[256];
    glob_t files = {0};
    size_t count = 0;
    uint64_t minor;

    snprintf(pattern, sizeof pattern, "%s/proc/driver/nvidia/capabilities/gpu%u/mig/gi*/ci*/access",
             root, card->ids[ID_MINOR]);
    if (glob(pattern, GLOB_NOSORT, NULL, &files) == 0)
        qsort(files.gl_pathv, files.gl_pathc, sizeof(char *), by_version);
    for (size_t i = 0; i < files.gl_pathc && count < most; i++) {
        const char *gi = strstr(files.gl_pathv[i] + strlen(root), "/gi") + strlen("/gi");
        const char *ci = strstr(gi, "/ci") + strlen("/ci");
        struct gpu_place slice = *card;
        if (!kernel_file_read(AT_FDCWD, files.gl_pathv[i], text, sizeof text) ||
            !kernel_file_number(text, "DeviceFileMinor", &minor) ||
            scan_uint32(&gi, &slice.ids[ID_GPU_INSTANCE]) < 0 ||
            scan_uint32(&ci, &slice.ids[ID_COMPUTE_INSTANCE]) < 0)
            continue;
        snprintf(slice.file, sizeof slice.file, "/dev/nvidia-caps/nvidia-cap%u", (unsigned)minor);
        slice.is_slice = true;
        slice.uuid[0] = '\0';
        places[count++] = slice;
    }
    globfree(&files);
    return count;
}

static int by_address(const void *left, const void *right)
{
    return strcasecmp(((const struct gpu_place *)left)->address,
                      ((const struct gpu_place *)right)->address);
}

// In a sandbox without the driver's files in /proc, only NVML knows them, and opens each.
static size_t list_by_nvml(struct gpu_place *places, size_t most)
{
    struct failure ignored;
    struct nvml_pci pci;
    unsigned int on_node = 0, minor;
    nvml_device_t device;
    size_t count = 0, addressed = 0;

    if (start_nvml(&ignored) < 0)
        return 0;
    nvml.nvmlDeviceGetCount_v2(&on_node);
    for (; count < MIN(on_node, most); count++) {
        // One that is broken keeps its place in the order.
        bool is_found =
            nvml.nvmlDeviceGetHandleByIndex_v2((unsigned int)count, &device) == NVML_OK &&
            nvml.nvmlDeviceGetMinorNumber(device, &minor) == NVML_OK;
        places[count] = card_at(is_found ? minor : UINT32_MAX);
        if (is_found)
            name_place(device, &places[count]);
        if (is_found && NVML_CALL(nvmlDeviceGetPciInfo_v3, device, &pci) == NVML_OK)
            snprintf(places[count].address, sizeof places->address, "%.15s", pci.address);
        addressed += *places[count].address != '\0';
    }
    nvml.nvmlShutdown();
    if (addressed == count)
        qsort(places, count, sizeof *places, by_address);
    return count;
}

size_t nvidia_list(const char *root, struct gpu_place *places, size_t most)
{
    char pattern[PATH_MAX], text[2 * KIB];
    glob_t cards = {0};
    size_t count = 0;
    uint64_t minor;

    // The folders are named by PCI address, so glob sorts them as CUDA does GPUs of one model.
    snprintf(pattern, sizeof pattern, "%s/proc/driver/nvidia/gpus/*/information", root);
    glob(pattern, 0, NULL, &cards);
    for (size_t i = 0; i < cards.gl_pathc && count < most; i++) {
        char *path = cards.gl_pathv[i];
        if (!kernel_file_read(AT_FDCWD, path, text, sizeof text) ||
            !kernel_file_number(text, "Device Minor", &minor))
            continue;
        struct gpu_place card = card_at((uint32_t)minor);
        *strrchr(path, '/') = '\0';
        snprintf(card.address, sizeof card.address, "%s", basename(path));
        copy_value(text, "Model:", card.model);
        copy_value(text, "GPU UUID:", card.uuid);
        size_t slices = list_slices(root, &card, places + count, most - count);
        if (slices == 0)
            places[count] = card;
        count += MAX(slices, 1);
    }
    globfree(&cards);
    if (count > 0)
        return count;
    snprintf(pattern, sizeof pattern, "%s/dev/nvidia[0-9]*", root);
    bool has_files = glob(pattern, GLOB_NOSORT, NULL, &cards) == 0;
    globfree(&cards);
    return has_files ? list_by_nvml(places, most) : 0;
}

static int find_card(const struct gpu_place *place, nvml_device_t *card)
{
    unsigned int count = 0, minor;

    if (*place->address && nvml.nvmlDeviceGetHandleByPciBusId_v2)
        return nvml.nvmlDeviceGetHandleByPciBusId_v2(place->address, card);
    nvml.nvmlDeviceGetCount_v2(&count);
    for (unsigned int i = 0; i < count; i++)
        if (nvml.nvmlDeviceGetHandleByIndex_v2(i, card) == NVML_OK &&
            nvml.nvmlDeviceGetMinorNumber(*card, &minor) == NVML_OK &&
            minor == place->ids[ID_MINOR])
            return NVML_OK;
    return NVML_NOT_FOUND;
}

static bool read_instances(nvml_device_t slice, uint32_t ids[])
{
    return NVML_CALL(nvmlDeviceGetGpuInstanceId, slice, &ids[ID_GPU_INSTANCE]) == NVML_OK &&
           NVML_CALL(nvmlDeviceGetComputeInstanceId, slice, &ids[ID_COMPUTE_INSTANCE]) == NVML_OK;
}

static int find_card_by_uuid(struct gpu_place *place, nvml_device_t *card)
{
    int status = NVML_CALL(nvmlDeviceGetHandleByUUID, place->uuid, card);

    place->is_slice = strncmp(place->uuid, "MIG-", strlen("MIG-")) == 0;
    if (status != NVML_OK || !place->is_slice)
        return status;
    return read_instances(*card, place->ids)
               ? NVML_CALL(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, *card, card)
               : NVML_NOT_FOUND;
}

// A card's list of slices has holes.
static int find_slice(const struct gpu_place *place, struct nvidia_handles *handles)
{
    unsigned int count = 0;
    int status = NVML_NOT_FOUND;
    nvml_device_t slice;
    uint32_t ids[LENGTH(place->ids)];

    (void)NVML_CALL(nvmlDeviceGetMaxMigDeviceCount, handles->card, &count);
    for (unsigned int i = 0; i < count; i++) {
        if (NVML_CALL(nvmlDeviceGetMigDeviceHandleByIndex, handles->card, i, &slice) != NVML_OK ||
            !read_instances(slice, ids) || ids[ID_GPU_INSTANCE] != place->ids[ID_GPU_INSTANCE])
            continue;
        if (ids[ID_COMPUTE_INSTANCE] == place->ids[ID_COMPUTE_INSTANCE]) {
            handles->own = slice;
            status = NVML_OK;
        } else {
            handles->has_siblings = true;
        }
    }
    return status;
}

int nvidia_find(struct gpu_place *place, struct nvidia_handles *handles, struct failure *failure)
{
    unsigned int is_divided = 0, pending;

    if (start_nvml(failure) < 0)
        return -1;
    int status = *place->file || *place->address ? find_card(place, &handles->card)
                                                 : find_card_by_uuid(place, &handles->card);
    handles->own = handles->card;
    if (status == NVML_OK && place->is_slice)
        status = find_slice(place, handles);
    else if (status == NVML_OK)
        (void)NVML_CALL(nvmlDeviceGetMigMode, handles->card, &is_divided, &pending);
    if (status == NVML_OK && !is_divided) {
        name_place(handles->own, place);
        return 0;
    }
    if (is_divided)
        failure_describe(failure, "the job's MIG slice is not known");
    else
        failure_describe(failure, "NVML cannot open one: %s", nvml.nvmlErrorString(status));
    nvml.nvmlShutdown();
    return -1;
}
