// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff knows of programs whose use follows from their request, and how it tells them. The
// agent notes which of these a job has, and advice allows for them. It keeps none of the script's
// text.
#pragma once

#include "common/config/environment.h"

// These numbers are in messages: only append.
enum trait {
    TRAIT_JAVA,
    TRAIT_NODE,
    TRAIT_DOTNET,
    TRAIT_MPI,
    TRAIT_THREAD_POOL, // sized by one of thread_variables
    TRAIT_LAUNCHER,    // of work on other nodes
    TRAIT_MEMORY_VARIABLE,
    TRAIT_CPUS_VARIABLE,
    TRAIT_TASKS_VARIABLE,
    TRAIT_NODES_VARIABLE,
    TRAIT_CPU_ARITHMETIC, // the script computes with the variables of CPUs or tasks
    TRAIT_SRUN_FOLLOWS,   // each srun -c in the script takes its number from such a variable
    TRAIT_SCRONTAB,       // wrote the script
    TRAIT_QUEUED_STEP,    // an srun had to wait for another to end
    TRAIT_STEP_MEMORY,    // these four: an srun asked for that on its own command line
    TRAIT_STEP_GPUS,
    TRAIT_STEP_PLACES,
    TRAIT_STEP_CPUS,  // in a form other than -c, or memory for each of them
    TRAIT_PICKS_GPUS, // the script sets a variable such as CUDA_VISIBLE_DEVICES
    TRAIT_COUNT
};

#define TRAIT_BIT(trait) (UINT32_C(1) << (trait))

// The lists are words with spaces between them, and may be NULL.
struct trait_info {
    const char *processes;
    const char *script_words;
    const char *libraries; // how the names of mapped files start
    // A runtime that lets its heap grow to this share of the job's memory limit, unless told.
    uint32_t heap_percent;
    const char *size_option, *size_unit; // as it is advised; the unit stands for MiB
    const char *percent_option;
    const char *option_variables; // in which it also looks for those options
};

extern const struct trait_info traits[TRAIT_COUNT];

// Zeroes stand for nothing seen.
struct habits {
    uint32_t traits;       // a TRAIT_BIT for each
    uint32_t heap_mib;     // the largest heap that an option set
    uint32_t heap_percent; // the smallest share, of the runtimes that had no such option
    // In the busiest process: the number of threads, and a bit for each variable that was set to
    // it.
    uint32_t thread_count, thread_variables;
    uint64_t thread_cpu_ms;                  // how busy that process was
    uint32_t step_cpus_per_task, step_nodes; // the most on an srun's own command line
};

static inline bool habits_have(const struct habits *habits, enum trait trait)
{
    return habits->traits & TRAIT_BIT(trait);
}

void habits_join(struct habits *into, const struct habits *other);

// The first of the job's runtimes that sizes a heap, or NULL.
const struct trait_info *habits_runtime(const struct habits *habits);
