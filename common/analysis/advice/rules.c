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
    [RULE_OUT_OF_MEMORY]      = {check_out_of_memory,      TROUBLE,
        .resizes = RAISE_MEMORY, .explains = RULE_BIT(RULE_THRASHING) | RULE_BIT(RULE_NEAR_MEMORY_LIMIT)},
    [RULE_THRASHING]          = {check_thrashing,          TROUBLE,
        .resizes = RAISE_MEMORY, .forbids = SHRINKING,
        .explains = ~RULE_BIT(RULE_TIME_LIMIT_REACHED) & ~RULE_BIT(RULE_MEMORY_GROWTH) & ~SLOW_CODE},
    [RULE_TIME_LIMIT_REACHED] = {check_time_limit_reached, TROUBLE,
        .resizes = RAISE_TIME},
    // These four follow it, so that no job is offered more time without their note.
    [RULE_WAITING_RANKS]      = {check_waiting_ranks,      TROUBLE,
        .explains = RULE_BIT(RULE_TOO_MANY_RANKS) | RULE_BIT(RULE_SPINNING_THREADS) | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_TOO_MANY_RANKS]     = {check_too_many_ranks,     TROUBLE,
        .explains = RULE_BIT(RULE_SPINNING_THREADS)},
    [RULE_SPINNING_THREADS]   = {check_spinning_threads,   TROUBLE, .resizes = 0},
    [RULE_REFERENCE_BLAS]     = {check_reference_blas,     TROUBLE, .resizes = 0},
    [RULE_FAILED_WITH_LESS]   = {check_failed_with_less,   TROUBLE,
        .resizes = GO_BACK, .explains = ~UINT32_C(0)},
    [RULE_MEMORY_GROWTH]      = {check_memory_growth,      SUSPECT,
        .forbids = FIT_MEMORY, .explains = RULE_BIT(RULE_TOO_MUCH_MEMORY)},
    [RULE_NEAR_MEMORY_LIMIT]  = {check_near_memory_limit,  TROUBLE,
        .resizes = PAD_MEMORY},
    [RULE_IDLE_GPUS]          = {check_idle_gpus,          SUSPECT,
        .resizes = FIT_GPUS},
    [RULE_BAD_BINDING]        = {check_bad_binding,        SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_MISSING_SRUN) |
            RULE_BIT(RULE_TOO_MANY_THREADS) | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_QUEUED_STEPS]       = {check_queued_steps,       SUSPECT,
        .forbids = FIT_CORES | FIT_GPUS | FIT_MEMORY,
        .explains = FEW_CORES | RULE_BIT(RULE_IDLE_NODES) | RULE_BIT(RULE_TOO_MUCH_MEMORY)},
    [RULE_MISSING_SRUN]       = {check_missing_srun,       SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES},
    [RULE_IDLE_NODES]         = {check_idle_nodes,         SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_TOO_MANY_THREADS]   = {check_too_many_threads,   TROUBLE,
        .resizes = SET_THREADS, .forbids = FIT_CORES, .explains = FEW_CORES},
    [RULE_TOO_FEW_THREADS]    = {check_too_few_threads,    SUSPECT,
        .resizes = SET_THREADS, .forbids = FIT_CORES, .explains = FEW_CORES},
    [RULE_CPU_TAKEN]          = {check_cpu_taken,          TROUBLE,
        .forbids = FIT_CORES | FIT_TIME, .explains = FEW_CORES | IDLENESS | RULE_BIT(RULE_IO_WAIT) |
            RULE_BIT(RULE_UNBALANCED_TASKS) | RULE_BIT(RULE_SERIAL_PHASE) | RULE_BIT(RULE_LONG_TIME_LIMIT)},
    [RULE_WAITING_GPUS]       = {check_waiting_gpus,       TROUBLE,
        .forbids = FIT_CORES, .explains = RULE_BIT(RULE_IO_WAIT) | RULE_BIT(RULE_UNDERUSED_GPUS)},
    [RULE_IO_WAIT]            = {check_io_wait,            TROUBLE,
        .explains = IDLENESS | RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNDERUSED_GPUS]     = {check_underused_gpus,     SUSPECT, .resizes = 0},
    [RULE_OVERSIZED_GPUS]     = {check_oversized_gpus,     SUSPECT, .resizes = 0},
    [RULE_IDLE_START]         = {check_idle_start,         SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE_TAIL]          = {check_idle_tail,          SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE]               = {check_idle,               SUSPECT,
        .explains = RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNBALANCED_TASKS]   = {check_unbalanced_tasks,   SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_SERIAL_PHASE]       = {check_serial_phase,       TROUBLE, .resizes = 0},
    [RULE_SERIAL_PROGRAM]     = {check_serial_program,     WASTE,
        .resizes = FIT_CORES, .explains = RULE_BIT(RULE_TOO_MANY_CORES)},
    [RULE_TOO_MANY_CORES]     = {check_too_many_cores,     WASTE,
        .resizes = FIT_CORES},
    [RULE_TOO_MUCH_MEMORY]    = {check_too_much_memory,    WASTE,
        .resizes = FIT_MEMORY},
    [RULE_LONG_TIME_LIMIT]    = {check_long_time_limit,    WASTE,
        .resizes = FIT_TIME},
};
// clang-format on
