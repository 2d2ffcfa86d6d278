// SPDX-License-Identifier: GPL-2.0-or-later
// What each rule of advice checks, and what follows when it fires.
#pragma once

#include "common/config/rule_limits.h"

#define RULE_BIT(rule) (UINT32_C(1) << (rule))

// What a rule would change in the request. A set of these is an `unsigned`.
enum resize {
    FIT_CORES = 1 << 0,
    FIT_GPUS = 1 << 1,
    FIT_MEMORY = 1 << 2,
    FIT_TIME = 1 << 3,
    PAD_MEMORY = 1 << 4, // fit, but never lower
    RAISE_MEMORY = 1 << 5,
    RAISE_TIME = 1 << 6,
    GO_BACK = 1 << 7,     // to the size of the last namesake that succeeded
    SET_THREADS = 1 << 8, // in the script
};

#define SHRINKING (FIT_CORES | FIT_GPUS | FIT_MEMORY | FIT_TIME)

enum verdict {
    TROUBLE, // it stopped or slowed the job, or nearly did
    SUSPECT, // likely a mistake in the script, to be ruled out before asking for less
    WASTE,   // the request was too large; not shown for one task of an array
};

struct evidence;

// Returns the note, or NULL if the rule has nothing to say.
typedef const char *rule_fn(const struct evidence *evidence, double threshold);

struct rule_info {
    rule_fn *check;
    const char *title; // for a list of notes
    enum verdict verdict;
    unsigned resizes, forbids;
    uint32_t explains; // later rules to skip, as their notes would repeat this one
};

extern const struct rule_info rules[RULE_COUNT];

rule_fn check_out_of_memory, check_thrashing, check_memory_growth, check_near_memory_limit,
    check_too_much_memory;
rule_fn check_bad_binding, check_queued_steps, check_missing_srun, check_idle_nodes,
    check_too_many_threads, check_too_few_threads, check_unbalanced_tasks, check_serial_phase,
    check_serial_program, check_too_many_cores;
rule_fn check_failed_with_less;
rule_fn check_waiting_ranks, check_too_many_ranks, check_spinning_threads, check_reference_blas;
rule_fn check_cpu_taken, check_io_wait;
rule_fn check_idle_gpus, check_waiting_gpus, check_underused_gpus, check_oversized_gpus;
rule_fn check_time_limit_reached, check_idle_start, check_idle_tail, check_idle,
    check_long_time_limit;
