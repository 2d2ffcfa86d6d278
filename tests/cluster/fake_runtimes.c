// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for CUDA's driver library and for HIP, as far as jobeff-gpu-check calls them. Each
// offers its first card, and a kernel only says in that card's files that it runs.
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/util/base.h"
#include "tests/cluster/fake_gpus.h"

#define SM_COUNT 100
#define AMD_CARD "/sys/class/drm/renderD129/device/"

// Nothing declares these.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

static size_t mib;
static long long busy_ms;

static int note_load(int percent, unsigned int blocks)
{
    struct timespec now;
    FILE *file = fopen("/run/gpus/0", "ae");

    clock_gettime(CLOCK_REALTIME, &now);
    if (!file)
        return 1;
    fprintf(file, "%d %zu pid=%d from=%lld sm=%u\n", percent, mib, getpid(),
            now.tv_sec * 1000LL + now.tv_nsec / 1000000, 100 * blocks / SM_COUNT);
    return fclose(file) != 0;
}

EXPORT int cuInit(unsigned int flags)
{
    return access("/dev/nvidia2", R_OK | W_OK) == 0 ? 0 : 100;
}

EXPORT int cuGetErrorString(int status, const char **text)
{
    *text = "no CUDA-capable device is detected";
    return 0;
}

EXPORT int cuDeviceGet(int *device, int number)
{
    return *device = 0;
}

EXPORT int cuDeviceGetPCIBusId(char *address, int size, int device)
{
    return snprintf(address, (size_t)size, ADDRESS_FORMAT, 0) < 0;
}

EXPORT int cuDeviceGetUuid_v2(unsigned char uuid[16], int device)
{
    memset(uuid, 0, 16);
    return 0;
}

EXPORT int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = SM_COUNT;
    return attribute != 16;
}

EXPORT int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &mib;
    mib = 400;
    return 0;
}

EXPORT int cuCtxSetCurrent(void *context)
{
    return context != &mib;
}

EXPORT int cuMemAlloc_v2(unsigned long long *memory, size_t size)
{
    mib += size / MIB;
    return note_load(0, 0);
}

EXPORT int cuModuleLoadData(const void **module, const void *text)
{
    *module = strstr(text, ".entry ");
    return !*module;
}

EXPORT int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = strstr(module, name);
    return !*function;
}

EXPORT int cuLaunchKernel(void *function, unsigned int blocks, unsigned int blocks_y,
                          unsigned int blocks_z, unsigned int threads, unsigned int threads_y,
                          unsigned int threads_z, unsigned int shared_bytes, void *stream,
                          void **arguments, void **more)
{
    busy_ms = (long long)(*(const uint64_t *)arguments[0] / 1000000);
    return note_load(100, blocks);
}

EXPORT int cuCtxSynchronize(void)
{
    usleep((useconds_t)busy_ms * 1000);
    return note_load(0, 0);
}

// In place, so that a reader never finds the file empty.
static int set_number(const char *path, size_t number)
{
    FILE *file = fopen(path, "r+e");

    return !file || fprintf(file, "%012zu\n", number) < 0 || fclose(file) != 0;
}

EXPORT const char *hipGetErrorString(int status)
{
    return "no ROCm-capable device is detected";
}

EXPORT int hipDeviceGetPCIBusId(char *address, int size, int device)
{
    snprintf(address, (size_t)size, "0000:c1:00.0");
    return access(AMD_CARD, F_OK) < 0;
}

EXPORT int hipMalloc(void **memory, size_t size)
{
    return set_number(AMD_CARD "mem_info_vram_used", size + 300 * MIB);
}

EXPORT int hipMemsetD32Async(void *memory, int value, size_t count, void *stream)
{
    return value == 0 && set_number(AMD_CARD "gpu_busy_percent", 100);
}

EXPORT int hipDeviceSynchronize(void)
{
    usleep(100000);
    return set_number(AMD_CARD "gpu_busy_percent", 0);
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
