// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/rules.h"

#include <assert.h>

static_assert(RULE_COUNT <= 32, "a set of rules is a uint32_t");

#define FEW_CORES (RULE_BIT(RULE_SERIAL_PROGRAM) | RULE_BIT(RULE_TOO_MANY_CORES))
#define IDLENESS (RULE_BIT(RULE_IDLE_START) | RULE_BIT(RULE_IDLE_TAIL) | RULE_BIT(RULE_IDLE))
#define SLOW_CODE                                                                                  \
    (RULE_BIT(RULE_WAITING_RANKS) | RULE_BIT(RULE_TOO_MANY_RANKS) |                                \
     RULE_BIT(RULE_SPINNING_THREADS) | RULE_BIT(RULE_REFERENCE_BLAS))

// clang-format off
const struct rule_info rules[RULE_COUNT] = {
    [RULE_OUT_OF_MEMORY]      = {check_out_of_memory,      "out of memory", TROUBLE,
        .resizes = RAISE_MEMORY, .explains = RULE_BIT(RULE_THRASHING) | RULE_BIT(RULE_NEAR_MEMORY_LIMIT)},
    [RULE_THRASHING]          = {check_thrashing,          "thrashing", TROUBLE,
        .resizes = RAISE_MEMORY, .forbids = SHRINKING,
        .explains = ~RULE_BIT(RULE_TIME_LIMIT_REACHED) & ~RULE_BIT(RULE_MEMORY_GROWTH) & ~SLOW_CODE},
    [RULE_TIME_LIMIT_REACHED] = {check_time_limit_reached, "out of time", TROUBLE,
        .resizes = RAISE_TIME},
    // These four follow it, so that no job is offered more time without their note.
    [RULE_WAITING_RANKS]      = {check_waiting_ranks,      "ranks that wait for one", TROUBLE,
        .explains = RULE_BIT(RULE_TOO_MANY_RANKS) | RULE_BIT(RULE_SPINNING_THREADS) | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_TOO_MANY_RANKS]     = {check_too_many_ranks,     "much time in MPI", TROUBLE,
        .explains = RULE_BIT(RULE_SPINNING_THREADS) | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_SPINNING_THREADS]   = {check_spinning_threads,   "spinning threads", TROUBLE, .resizes = 0},
    [RULE_REFERENCE_BLAS]     = {check_reference_blas,     "a slow BLAS", TROUBLE, .resizes = 0},
    [RULE_FAILED_WITH_LESS]   = {check_failed_with_less,   "failure with a smaller request", TROUBLE,
        .resizes = GO_BACK, .explains = ~UINT32_C(0)},
    [RULE_MEMORY_GROWTH]      = {check_memory_growth,      "growing memory", SUSPECT,
        .forbids = FIT_MEMORY, .explains = RULE_BIT(RULE_TOO_MUCH_MEMORY)},
    [RULE_NEAR_MEMORY_LIMIT]  = {check_near_memory_limit,  "memory near its limit", TROUBLE,
        .resizes = PAD_MEMORY},
    [RULE_IDLE_GPUS]          = {check_idle_gpus,          "idle GPUs", SUSPECT,
        .resizes = FIT_GPUS},
    [RULE_BAD_BINDING]        = {check_bad_binding,        "threads bound to few CPUs", SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_MISSING_SRUN) |
            RULE_BIT(RULE_TOO_MANY_THREADS) | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_QUEUED_STEPS]       = {check_queued_steps,       "steps that took turns", SUSPECT,
        .forbids = FIT_CORES | FIT_GPUS | FIT_MEMORY,
        .explains = FEW_CORES | RULE_BIT(RULE_IDLE_NODES) | RULE_BIT(RULE_TOO_MUCH_MEMORY)},
    [RULE_MISSING_SRUN]       = {check_missing_srun,       "a missing srun", SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES},
    [RULE_IDLE_NODES]         = {check_idle_nodes,         "idle nodes", SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_TOO_MANY_THREADS]   = {check_too_many_threads,   "too many threads", TROUBLE,
        .resizes = SET_THREADS, .forbids = FIT_CORES, .explains = FEW_CORES},
    [RULE_TOO_FEW_THREADS]    = {check_too_few_threads,    "too few threads", SUSPECT,
        .resizes = SET_THREADS, .forbids = FIT_CORES, .explains = FEW_CORES},
    [RULE_CPU_TAKEN]          = {check_cpu_taken,          "CPUs taken by others", TROUBLE,
        .forbids = FIT_CORES | FIT_TIME, .explains = FEW_CORES | IDLENESS | RULE_BIT(RULE_IO_WAIT) |
            RULE_BIT(RULE_UNBALANCED_TASKS) | RULE_BIT(RULE_SERIAL_PHASE) | RULE_BIT(RULE_LONG_TIME_LIMIT)},
    [RULE_WAITING_GPUS]       = {check_waiting_gpus,       "GPUs that waited", TROUBLE,
        .forbids = FIT_CORES, .explains = RULE_BIT(RULE_IO_WAIT) | RULE_BIT(RULE_UNDERUSED_GPUS)},
    [RULE_IO_WAIT]            = {check_io_wait,            "waiting for I/O", TROUBLE,
        .explains = IDLENESS | RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNDERUSED_GPUS]     = {check_underused_gpus,     "little use of GPUs", SUSPECT, .resizes = 0},
    [RULE_OVERSIZED_GPUS]     = {check_oversized_gpus,     "mostly empty GPUs", SUSPECT, .resizes = 0},
    [RULE_IDLE_START]         = {check_idle_start,         "an idle start", SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE_TAIL]          = {check_idle_tail,          "an idle end", SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE]               = {check_idle,               "much idle time", SUSPECT,
        .explains = RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNBALANCED_TASKS]   = {check_unbalanced_tasks,   "unbalanced tasks", SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_SERIAL_PHASE]       = {check_serial_phase,       "a serial phase", TROUBLE, .resizes = 0},
    [RULE_SERIAL_PROGRAM]     = {check_serial_program,     "a serial program", WASTE,
        .resizes = FIT_CORES, .explains = RULE_BIT(RULE_TOO_MANY_CORES)},
    [RULE_TOO_MANY_CORES]     = {check_too_many_cores,     "unused cores", WASTE,
        .resizes = FIT_CORES},
    [RULE_TOO_MUCH_MEMORY]    = {check_too_much_memory,    "unused memory", WASTE,
        .resizes = FIT_MEMORY},
    [RULE_LONG_TIME_LIMIT]    = {check_long_time_limit,    "a long time limit", WASTE,
        .resizes = FIT_TIME},
};
// clang-format on
