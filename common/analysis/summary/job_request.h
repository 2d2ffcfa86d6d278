// SPDX-License-Identifier: GPL-2.0-or-later
// The options with which a job asked for its allocation. Advice is given in the same options.
#pragma once

#include "common/analysis/summary/site_limits.h"
#include "common/config/typed_options.h"

// From the worst to the best.
enum request_source {
    REQUEST_UNKNOWN,
    REQUEST_ALLOCATED, // only what Slurm made of it: a job of the first release, or a step's
                       // variables
    REQUEST_RECORDED,  // Slurm's record, with all that is coupled: as from scrontab or slurmrestd
    REQUEST_TYPED,     // from sbatch, salloc or srun itself
};

#define OTHER_OPTIONS_MAX 9

// A number that was not given is 0.
struct job_request {
    enum request_source source;
    // An OPT_BIT for each. Unless the request is typed, `given` has only those that surely were.
    uint64_t given, on_command_line, from_environment;
    unsigned fixed; // a set of enum fixed

    uint32_t min_nodes, max_nodes, tasks, tasks_per_node, cpus_per_task, cpus_per_gpu, min_cpus;
    bool exclusive;

    uint64_t memory_mib; // the default, if none was given; 0 for all of a node's
    MemoryUnit memory_unit;
    bool memory_is_default; // also if it was typed

    // The option is this text, the number, and the rest: "gpu:a100:", 2 and ",scratch:50".
    enum slurm_option gpu_option;
    char gpu_start[48], gpu_rest[48];
    uint32_t gpus;

    // The other options that give it GPUs, or that those need. Advice never changes them.
    struct other_option {
        enum slurm_option option;
        char value[64]; // empty if it is too long, or differs between the members of a group
    } others[OTHER_OPTIONS_MAX];
    size_t other_count;

    double time_seconds, time_min_seconds;
    bool wants_warning;
    uint32_t warning_signal;
    double warning_seconds; // NAN if unknown

    struct site_limits site;
};

// Either may be NULL: Slurm's record, and the one that was made from a step's environment.
struct job_request job_request_of(const Record *record, const Record *environment_record);

static inline bool request_gives(const struct job_request *request, enum slurm_option option)
{
    return request->given & OPT_BIT(option);
}

static inline enum slurm_option memory_option_of(MemoryUnit unit)
{
    return unit == MEMORY_UNIT__PER_CPU   ? OPT_MEM_PER_CPU
           : unit == MEMORY_UNIT__PER_GPU ? OPT_MEM_PER_GPU
                                          : OPT_MEM;
}
