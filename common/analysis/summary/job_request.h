// SPDX-License-Identifier: GPL-2.0-or-later
// The options with which a job asked for its allocation, and the site's limits. Advice is given in
// the same options. A count that was not given is 0.
#pragma once

#include "common/util/base.h"
#include "common/wire/messages.pb-c.h"

struct job_request {
    bool is_known;
    bool is_from_environment; // a step's environment has no --exclusive, no --signal and no type in
                              // --gres
    uint32_t tasks, tasks_per_node, cpus_per_task, cpus_per_gpu;
    uint64_t memory_mib;
    MemoryUnit memory_unit;
    GpuOption gpu_option;
    char gpu_type[32];
    bool memory_is_default, exclusive, wants_warning;

    double node_cpus, node_memory_bytes, max_time_seconds; // NAN if unknown or unlimited
    bool whole_nodes;
};

// Either may be NULL. The request comes from Slurm's record if that has one, else from the record
// made from a step's environment. The site's limits come only from the second.
struct job_request job_request_of(const Record *record, const Record *environment_record);
