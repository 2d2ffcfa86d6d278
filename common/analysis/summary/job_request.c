// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/job_request.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+";

static void take_site_limits(const SiteLimits *limits, struct job_request *request)
{
    request->node_cpus = limits->node_cpus ? (double)limits->node_cpus : NAN;
    request->node_memory_bytes =
        limits->node_memory_mib ? (double)limits->node_memory_mib * MIB : NAN;
    request->max_time_seconds = limits->max_time_seconds ? (double)limits->max_time_seconds : NAN;
    request->whole_nodes = limits->whole_nodes;
    // Typing the default is the same as taking it.
    request->memory_is_default |= request->memory_mib == limits->default_memory_mib &&
                                  request->memory_unit == limits->default_memory_unit;
}

struct job_request job_request_of(const Record *record, const Record *environment_record)
{
    const JobRequest *in_environment = environment_record ? environment_record->request : NULL;
    const JobRequest *message = record && record->request ? record->request : in_environment;
    struct job_request request = {
        .node_cpus = NAN, .node_memory_bytes = NAN, .max_time_seconds = NAN};

    if (!message)
        return request;
    request.is_known = true;
    request.is_from_environment = message == in_environment;
    request.tasks = message->tasks;
    request.tasks_per_node = message->tasks_per_node;
    request.cpus_per_task = message->cpus_per_task;
    request.cpus_per_gpu = message->cpus_per_gpu;
    request.memory_mib = message->memory_mib;
    request.memory_unit = message->memory_unit <= MEMORY_UNIT__PER_GPU ? message->memory_unit : 0;
    request.memory_is_default = message->memory_is_default;
    request.exclusive = message->exclusive;
    // Nextflow gives every job a --signal, only to clean up.
    request.wants_warning =
        message->wants_warning && !(record && record->name && strncmp(record->name, "nf-", 3) == 0);
    request.gpu_option = MIN(message->gpu_option, GPU_OPTION__OTHER);
    // To slurmctld, --gpus-per-node is --gres.
    if (request.gpu_option == GPU_OPTION__GRES && in_environment &&
        in_environment->gpu_option == GPU_OPTION__GPUS_PER_NODE)
        request.gpu_option = GPU_OPTION__GPUS_PER_NODE;
    // The type ends up in a line that users paste into a script, so only a plain name is kept.
    if (message->gpu_type && !message->gpu_type[strspn(message->gpu_type, name_characters)])
        snprintf(request.gpu_type, sizeof request.gpu_type, "%s", message->gpu_type);
    if (environment_record && environment_record->limits)
        take_site_limits(environment_record->limits, &request);
    return request;
}
