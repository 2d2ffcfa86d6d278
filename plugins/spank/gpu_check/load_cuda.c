// SPDX-License-Identifier: GPL-2.0-or-later
// A load for NVIDIA's GPUs. The driver compiles the kernel.
#include <stdio.h>

#include "plugins/spank/gpu_check/load.h"

#define SM_COUNT_ATTRIBUTE 16
#define THREADS 1024
#define WORK_NS 50000000

static const char kernel[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry spin(.param .u64 nanoseconds)\n"
                             "{\n"
                             "    .reg .u64 %length, %start, %passed;\n"
                             "    .reg .pred %goes_on;\n"
                             "    ld.param.u64 %length, [nanoseconds];\n"
                             "    mov.u64 %start, %globaltimer;\n"
                             "again:\n"
                             "    mov.u64 %passed, %globaltimer;\n"
                             "    sub.u64 %passed, %passed, %start;\n"
                             "    setp.lt.u64 %goes_on, %passed, %length;\n"
                             "    @%goes_on bra again;\n"
                             "    ret;\n"
                             "}\n";

static struct {
    int (*cuInit)(unsigned int flags);
    int (*cuGetErrorString)(int status, const char **text);
    int (*cuDeviceGet)(int *device, int number);
    int (*cuDeviceGetPCIBusId)(char *address, int size, int device);
    int (*cuDeviceGetUuid_v2)(unsigned char uuid[16], int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuMemAlloc_v2)(unsigned long long *memory, size_t size);
    int (*cuModuleLoadData)(void **module, const void *text);
    int (*cuModuleGetFunction)(void **function, void *module, const char *name);
    int (*cuLaunchKernel)(void *function, unsigned int blocks_x, unsigned int blocks_y,
                          unsigned int blocks_z, unsigned int threads_x, unsigned int threads_y,
                          unsigned int threads_z, unsigned int shared_bytes, void *stream,
                          void **arguments, void **more);
    int (*cuCtxSynchronize)(void);
    void *spin;
    int sm_count;
} cuda;

#define SYMBOL(name)                                                                               \
    {                                                                                              \
#name, &cuda.name                                                                          \
    }
#define FAILS(name, ...) fails(#name, cuda.name(__VA_ARGS__), failure)

static bool fails(const char *name, int status, struct failure *failure)
{
    const char *text = NULL;

    if (status == 0)
        return false;
    cuda.cuGetErrorString(status, &text);
    failure_describe(failure, "%s failed: %s", name, text ? text : "an unknown error");
    return true;
}

static int open_cuda(struct loaded_gpu *gpu, struct failure *failure)
{
    const struct symbol symbols[] = {SYMBOL(cuInit),
                                     SYMBOL(cuGetErrorString),
                                     SYMBOL(cuDeviceGet),
                                     SYMBOL(cuDeviceGetPCIBusId),
                                     SYMBOL(cuDeviceGetUuid_v2),
                                     SYMBOL(cuDeviceGetAttribute),
                                     SYMBOL(cuDevicePrimaryCtxRetain),
                                     SYMBOL(cuCtxSetCurrent),
                                     SYMBOL(cuMemAlloc_v2),
                                     SYMBOL(cuModuleLoadData),
                                     SYMBOL(cuModuleGetFunction),
                                     SYMBOL(cuLaunchKernel),
                                     SYMBOL(cuCtxSynchronize),
                                     {0}};
    unsigned char uuid[16];
    unsigned long long memory;
    void *context, *module;
    int device;

    if (load_symbols((const char *[]){"libcuda.so.1", NULL}, symbols, failure) < 0 ||
        FAILS(cuInit, 0) || FAILS(cuDeviceGet, &device, 0) ||
        FAILS(cuDeviceGetPCIBusId, gpu->address, sizeof gpu->address, device) ||
        FAILS(cuDeviceGetUuid_v2, uuid, device) ||
        FAILS(cuDeviceGetAttribute, &cuda.sm_count, SM_COUNT_ATTRIBUTE, device) ||
        FAILS(cuDevicePrimaryCtxRetain, &context, device) || FAILS(cuCtxSetCurrent, context) ||
        FAILS(cuMemAlloc_v2, &memory, LOAD_BYTES) || FAILS(cuModuleLoadData, &module, kernel) ||
        FAILS(cuModuleGetFunction, &cuda.spin, module, "spin"))
        return -1;
    char *end = gpu->uuid;
    for (size_t i = 0; i < sizeof uuid; i++)
        end += sprintf(end, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    gpu->sm_count = (uint32_t)cuda.sm_count;
    return 0;
}

static int work(bool on_one_sm, struct failure *failure)
{
    uint64_t nanoseconds = WORK_NS;
    void *arguments[] = {&nanoseconds};
    unsigned int blocks = on_one_sm ? 1 : (unsigned int)cuda.sm_count;

    return FAILS(cuLaunchKernel, cuda.spin, blocks, 1, 1, THREADS, 1, 1, 0, NULL, arguments,
                 NULL) ||
                   fails("cuCtxSynchronize", cuda.cuCtxSynchronize(), failure)
               ? -1
               : 0;
}

const struct load cuda_load = {
    .driver = &nvidia_driver,
    .open = open_cuda,
    .work = work,
    .tool = "nvidia-smi",
    .before = "--id=",
    .after = " --query-gpu=utilization.gpu,memory.used,power.draw --format=csv,nounits",
    .headings = {"utilization.gpu", "memory.used", "power.draw"},
};
