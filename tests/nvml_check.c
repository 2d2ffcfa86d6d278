// SPDX-License-Identifier: GPL-2.0-or-later
// Compiles only if jobeff's declarations of NVML agree with NVIDIA's header:
//   cc -fsyntax-only -I. -I/path/to/cuda/include tests/nvml_check.c
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <assert.h>
#include <nvml.h>
#include <stddef.h>

#include "plugins/spank/gpus/nvml.h"

#define SAME_PLACE(ours, our_name, theirs, their_name)                                             \
    static_assert(offsetof(struct ours, our_name) == offsetof(theirs, their_name),                 \
                  #ours "." #our_name)
#define SAME_MEMBER(ours, our_name, theirs, their_name)                                            \
    SAME_PLACE(ours, our_name, theirs, their_name);                                                \
    static_assert(sizeof(struct ours) == sizeof(theirs) &&                                         \
                      __builtin_types_compatible_p(__typeof__(((struct ours *)0)->our_name),       \
                                                   __typeof__(((theirs *)0)->their_name)),         \
                  #ours "." #our_name)
#define SAME_NUMBER(ours, theirs) static_assert((int)(ours) == (int)(theirs), #ours)

SAME_MEMBER(nvml_pci, address, nvmlPciInfo_t, busIdLegacy);
SAME_MEMBER(nvml_utilization, gpu_percent, nvmlUtilization_t, gpu);
SAME_MEMBER(nvml_memory, total, nvmlMemory_t, total);
SAME_MEMBER(nvml_memory_v2, version, nvmlMemory_v2_t, version);
SAME_MEMBER(nvml_memory_v2, total, nvmlMemory_v2_t, total);
SAME_MEMBER(nvml_memory_v2, used, nvmlMemory_v2_t, used);
SAME_MEMBER(nvml_sample, time_us, nvmlSample_t, timeStamp);
SAME_MEMBER(nvml_sample, percent, nvmlSample_t, sampleValue.uiVal);
SAME_MEMBER(nvml_process, pid, nvmlProcessInfo_v2_t, pid);
SAME_MEMBER(nvml_process, memory, nvmlProcessInfo_v2_t, usedGpuMemory);
SAME_MEMBER(nvml_process_use, pid, nvmlProcessUtilizationSample_t, pid);
SAME_MEMBER(nvml_process_use, time_us, nvmlProcessUtilizationSample_t, timeStamp);
SAME_MEMBER(nvml_process_use, percent, nvmlProcessUtilizationSample_t, smUtil);
SAME_MEMBER(nvml_gpm_support, is_supported, nvmlGpmSupport_t, isSupportedDevice);
SAME_MEMBER(nvml_gpm_metric, id, nvmlGpmMetric_t, metricId);
SAME_MEMBER(nvml_gpm_metric, percent, nvmlGpmMetric_t, value);
SAME_PLACE(nvml_gpm_metric, status, nvmlGpmMetric_t, nvmlReturn);
SAME_PLACE(nvml_gpm_question, count, nvmlGpmMetricsGet_t, numMetrics);
SAME_PLACE(nvml_gpm_question, earlier, nvmlGpmMetricsGet_t, sample1);
SAME_PLACE(nvml_gpm_question, later, nvmlGpmMetricsGet_t, sample2);
SAME_PLACE(nvml_gpm_question, metrics, nvmlGpmMetricsGet_t, metrics);
SAME_NUMBER(NVML_MEMORY_V2, nvmlMemory_v2);
SAME_NUMBER(NVML_OK, NVML_SUCCESS);
SAME_NUMBER(NVML_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME_NUMBER(NVML_NOT_FOUND, NVML_ERROR_NOT_FOUND);
SAME_NUMBER(NVML_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE);
SAME_NUMBER(NVML_BUSY_SAMPLES, NVML_GPU_UTILIZATION_SAMPLES);
SAME_NUMBER(NVML_UNSIGNED_INT, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME_NUMBER(NVML_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
SAME_NUMBER(NVML_GPM_VERSION, NVML_GPM_SUPPORT_VERSION);
SAME_NUMBER(GPM_BUSY, NVML_GPM_METRIC_GRAPHICS_UTIL);
SAME_NUMBER(GPM_SM, NVML_GPM_METRIC_SM_UTIL);
SAME_NUMBER(GPM_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY);
SAME_NUMBER(GPM_TENSOR, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME_NUMBER(GPM_BANDWIDTH, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME_NUMBER(0, NVML_DEVICE_MIG_DISABLE);
static_assert(GPM_METRICS_ROOM >= NVML_GPM_METRIC_MAX, "the room for GPM's metrics");
static_assert(sizeof(nvmlReturn_t) == sizeof(nvml_status_t), "a status");

// With the layouts known to agree, NVIDIA's types stand in for ours, and each function is compared.
#define nvml_device_t nvmlDevice_t
#define nvml_status_t nvmlReturn_t
#define nvml_sampling_t nvmlSamplingType_t
#define nvml_value_type_t nvmlValueType_t
#define nvml_gpm_sample_t nvmlGpmSample_t
#define nvml_pci nvmlPciInfo_st
#define nvml_utilization nvmlUtilization_st
#define nvml_memory nvmlMemory_st
#define nvml_memory_v2 nvmlMemory_v2_st
#define nvml_sample nvmlSample_st
#define nvml_process nvmlProcessInfo_v2_st
#define nvml_process_use nvmlProcessUtilizationSample_st
#define nvml_gpm_support_t nvmlGpmSupport_t
#define nvml_gpm_question_t nvmlGpmMetricsGet_t
#define SAME_FUNCTION(needed, result, name, parameters)                                            \
    static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
NVML_FUNCTIONS(SAME_FUNCTION)
