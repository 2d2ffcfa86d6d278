// SPDX-License-Identifier: GPL-2.0-or-later
// A load for AMD's GPUs. HIP fills memory with a kernel of its own.
#include "plugins/spank/gpu_check/load.h"

#define FILLS 32

static struct {
    const char *(*hipGetErrorString)(int status);
    int (*hipDeviceGetPCIBusId)(char *address, int size, int device);
    int (*hipMalloc)(void **memory, size_t size);
    int (*hipMemsetD32Async)(void *memory, int value, size_t count, void *stream);
    int (*hipDeviceSynchronize)(void);
    void *memory;
} hip;

#define SYMBOL(name)                                                                               \
    {                                                                                              \
#name, &hip.name                                                                           \
    }

static int check(int status, struct failure *failure)
{
    return status == 0 ? 0 : FAIL(failure, "HIP failed: %s", hip.hipGetErrorString(status));
}

static int open_hip(struct loaded_gpu *gpu, struct failure *failure)
{
    static const char *const libraries[] = {"libamdhip64.so",   "/opt/rocm/lib/libamdhip64.so",
                                            "libamdhip64.so.7", "libamdhip64.so.6",
                                            "libamdhip64.so.5", NULL};
    const struct symbol symbols[] = {
        SYMBOL(hipGetErrorString), SYMBOL(hipDeviceGetPCIBusId), SYMBOL(hipMalloc),
        SYMBOL(hipMemsetD32Async), SYMBOL(hipDeviceSynchronize), {0}};

    if (load_symbols(libraries, symbols, failure) < 0 ||
        check(hip.hipDeviceGetPCIBusId(gpu->address, sizeof gpu->address, 0), failure) < 0)
        return -1;
    return check(hip.hipMalloc(&hip.memory, LOAD_BYTES), failure);
}

static int work(bool on_one_sm, struct failure *failure)
{
    int status = 0;

    (void)on_one_sm;
    for (int i = 0; i < FILLS && status == 0; i++)
        status = hip.hipMemsetD32Async(hip.memory, i, LOAD_BYTES / sizeof(int), NULL);
    return check(status ? status : hip.hipDeviceSynchronize(), failure);
}

const struct load hip_load = {
    .driver = &amd_driver,
    .open = open_hip,
    .work = work,
    .tool = "amd-smi",
    .before = "metric --gpu ",
    .after = " --usage --mem-usage --power --csv",
    .headings = {"gfx_activity", "used_vram", "socket_power"},
};
