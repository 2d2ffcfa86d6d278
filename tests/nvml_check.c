// SPDX-License-Identifier: GPL-2.0-or-later
// Compiles only if jobeff's declarations of NVML agree with NVIDIA's header:
//   cc -fsyntax-only -I. -I/path/to/cuda/include tests/nvml_check.c
#include <assert.h>
#include <nvml.h>
#include <stdbool.h>
#include <stddef.h>

#include "plugins/spank/sources/gpu_nvml.h"

#define SAME_MEMBER(ours, our_name, theirs, their_name)                                            \
    static_assert(sizeof(struct ours) == sizeof(theirs) &&                                         \
                      offsetof(struct ours, our_name) == offsetof(theirs, their_name) &&           \
                      __builtin_types_compatible_p(__typeof__(((struct ours *)0)->our_name),       \
                                                   __typeof__(((theirs *)0)->their_name)),         \
                  #ours "." #our_name)

SAME_MEMBER(nvml_utilization, gpu_percent, nvmlUtilization_t, gpu);
SAME_MEMBER(nvml_memory, total, nvmlMemory_t, total);
SAME_MEMBER(nvml_memory, used, nvmlMemory_t, used);
SAME_MEMBER(nvml_memory_v2, version, nvmlMemory_v2_t, version);
SAME_MEMBER(nvml_memory_v2, total, nvmlMemory_v2_t, total);
SAME_MEMBER(nvml_memory_v2, used, nvmlMemory_v2_t, used);
static_assert(NVML_MEMORY_V2 == nvmlMemory_v2, "the version of struct nvml_memory_v2");
static_assert(NVML_OK == NVML_SUCCESS && NVML_DEVICE_MIG_DISABLE == 0, "constants");
static_assert(sizeof(nvmlReturn_t) == sizeof(nvml_status_t), "a status");

// With the layouts known to agree, NVIDIA's types stand in for ours, and each function is compared.
#define nvml_device_t nvmlDevice_t
#define nvml_status_t nvmlReturn_t
#define nvml_utilization nvmlUtilization_st
#define nvml_memory nvmlMemory_st
#define nvml_memory_v2 nvmlMemory_v2_st
#define SAME_FUNCTION(needed, result, name, parameters)                                            \
    static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
NVML_FUNCTIONS(SAME_FUNCTION)
