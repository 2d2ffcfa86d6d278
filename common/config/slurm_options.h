// SPDX-License-Identifier: GPL-2.0-or-later
// The options of sbatch, salloc and srun that advice may change, or that are coupled to those. No
// other is ever noted.
//
// The plugin in those commands lists the ones that were given in a variable of the job, as words
// such as "mem=500 +cpus-per-task=4 nodelist". A mark in front tells where one came from, if not
// from an #SBATCH line.
#pragma once

#include <stdbool.h>

// Slurm passes on every variable that starts with SLURM, whatever --export says.
#define REQUEST_VARIABLE "SLURM_JOBEFF_REQUEST"
#define STEP_VARIABLE "SLURM_JOBEFF_STEP" // what an srun within a job had on its command line
#define SUMMARY_VARIABLE "SLURM_JOBEFF_SUMMARY"

// In STEP_VARIABLE, this is followed by the Unix time at which srun asked for the step.
#define ASKED_WORD "asked="

#define TYPED_MAX_BYTES 1024
#define MARK_COMMAND_LINE '+'
#define MARK_ENVIRONMENT '$'

enum slurm_option {
    OPT_NODES,
    OPT_NTASKS,
    OPT_NTASKS_PER_NODE,
    OPT_CPUS_PER_TASK,
    OPT_CPUS_PER_GPU,
    OPT_MINCPUS,
    OPT_EXCLUSIVE,
    OPT_MEM,
    OPT_MEM_PER_CPU,
    OPT_MEM_PER_GPU,
    OPT_GRES,
    OPT_GPUS_PER_NODE,
    OPT_GPUS,
    OPT_TIME, // those before it give the size of an allocation
    OPT_TIME_MIN,
    OPT_SIGNAL,
    OPT_PARTITION,
    OPT_CONSTRAINT,
    OPT_QOS,
    OPT_NODELIST,
    OPT_NODEFILE,
    OPT_SEGMENT,
    OPT_NTASKS_PER_SOCKET,
    OPT_RELATIVE,
    OPT_NTASKS_PER_GPU,
    OPT_NTASKS_PER_TRES,
    OPT_GPUS_PER_TASK,
    OPT_GPUS_PER_SOCKET,
    OPT_GPU_BIND,
    OPT_TRES_BIND,
    OPT_TRES_PER_TASK,
    OPT_SOCKETS_PER_NODE,
    OPT_CORES_PER_SOCKET,
    OPT_EXTRA_NODE_INFO,
    OPT_CORE_SPEC,
    OPT_THREAD_SPEC,
    OPT_OVERCOMMIT,
    OPT_DEADLINE,
    OPT_RESERVATION,
    OPT_COUNT
};

static inline bool option_is_memory(enum slurm_option option)
{
    return option >= OPT_MEM && option <= OPT_MEM_PER_GPU;
}

// What advice must leave as it is. A set of these is an `unsigned`.
enum fixed {
    FIXED_NODES = 1 << 0,
    FIXED_TASKS = 1 << 1, // and their nodes
    FIXED_CORES = 1 << 2, // and the tasks
    FIXED_GPUS = 1 << 3,
    FIXED_MEMORY = 1 << 4,
    FIXED_END = 1 << 5, // the time limit cannot be raised
};

// Without pointers the table needs no relocation, so a job is not charged for its page.
struct slurm_option_info {
    char name[20];
    char variable[24]; // that sets it for sbatch, or empty
    char letter;       // or 0
    bool keeps_value;  // of the others, only the name is noted
    unsigned fixes;
};

extern const struct slurm_option_info slurm_options[OPT_COUNT];
