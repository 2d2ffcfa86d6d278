// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/advice/rules.h"

#define RULE(name) #name, check_##name

// Totals say something after this long. A shape takes a few readings more.
#define TOTALS_MS (20 * SECOND_MS)
#define SHAPE_MS (30 * SECOND_MS)

#define FEW_CORES (RULE_BIT(RULE_SERIAL_PROGRAM) | RULE_BIT(RULE_TOO_MANY_CORES))
#define IDLENESS (RULE_BIT(RULE_IDLE_START) | RULE_BIT(RULE_IDLE_TAIL) | RULE_BIT(RULE_IDLE))

// docs/advice.md says what each threshold is a share of.
// clang-format off
const struct rule_info rules[RULE_COUNT] = {
    [RULE_OUT_OF_MEMORY]      = {RULE(out_of_memory),      2.00, 0,         TROUBLE,
        .resizes = RAISE_MEMORY, .explains = RULE_BIT(RULE_THRASHING) | RULE_BIT(RULE_NEAR_MEMORY_LIMIT)},
    [RULE_THRASHING]          = {RULE(thrashing),          0.10, TOTALS_MS, TROUBLE,
        .resizes = RAISE_MEMORY, .forbids = SHRINKING,
        .explains = ~RULE_BIT(RULE_TIME_LIMIT_REACHED) & ~RULE_BIT(RULE_MEMORY_GROWTH)},
    [RULE_TIME_LIMIT_REACHED] = {RULE(time_limit_reached), 2.00, 0,         TROUBLE,
        .resizes = RAISE_TIME},
    [RULE_MEMORY_GROWTH]      = {RULE(memory_growth),      0.50, SHAPE_MS,  SUSPECT,
        .forbids = FIT_MEMORY, .explains = RULE_BIT(RULE_TOO_MUCH_MEMORY)},
    [RULE_NEAR_MEMORY_LIMIT]  = {RULE(near_memory_limit),  0.95, 0,         TROUBLE,
        .resizes = PAD_MEMORY},
    [RULE_IDLE_GPUS]          = {RULE(idle_gpus),          0.01, TOTALS_MS, SUSPECT,
        .resizes = FIT_GPUS},
    [RULE_BAD_BINDING]        = {RULE(bad_binding),        0.25, TOTALS_MS, SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_MISSING_SRUN) |
            RULE_BIT(RULE_TOO_MANY_THREADS) | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_MISSING_SRUN]       = {RULE(missing_srun),       1.15, TOTALS_MS, SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES},
    [RULE_IDLE_NODES]         = {RULE(idle_nodes),         0.05, TOTALS_MS, SUSPECT,
        .resizes = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_UNBALANCED_TASKS)},
    [RULE_TOO_MANY_THREADS]   = {RULE(too_many_threads),   1.25, TOTALS_MS, TROUBLE,
        .forbids = FIT_CORES, .explains = FEW_CORES},
    [RULE_IO_WAIT]            = {RULE(io_wait),            0.30, TOTALS_MS, TROUBLE,
        .explains = IDLENESS | RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNDERUSED_GPUS]     = {RULE(underused_gpus),     0.25, TOTALS_MS, SUSPECT, .resizes = 0},
    [RULE_IDLE_START]         = {RULE(idle_start),         0.25, SHAPE_MS,  SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE_TAIL]          = {RULE(idle_tail),          0.25, SHAPE_MS,  SUSPECT,
        .explains = RULE_BIT(RULE_IDLE)},
    [RULE_IDLE]               = {RULE(idle),               0.50, TOTALS_MS, SUSPECT,
        .explains = RULE_BIT(RULE_SERIAL_PROGRAM)},
    [RULE_UNBALANCED_TASKS]   = {RULE(unbalanced_tasks),   0.60, TOTALS_MS, SUSPECT,
        .forbids = FIT_CORES, .explains = FEW_CORES | RULE_BIT(RULE_SERIAL_PHASE)},
    [RULE_SERIAL_PHASE]       = {RULE(serial_phase),       0.30, SHAPE_MS,  TROUBLE, .resizes = 0},
    [RULE_SERIAL_PROGRAM]     = {RULE(serial_program),     1.15, TOTALS_MS, WASTE,
        .resizes = FIT_CORES, .explains = RULE_BIT(RULE_TOO_MANY_CORES)},
    [RULE_TOO_MANY_CORES]     = {RULE(too_many_cores),     0.65, TOTALS_MS, WASTE,
        .resizes = FIT_CORES},
    [RULE_TOO_MUCH_MEMORY]    = {RULE(too_much_memory),    0.50, TOTALS_MS, WASTE,
        .resizes = FIT_MEMORY},
    [RULE_LONG_TIME_LIMIT]    = {RULE(long_time_limit),    0.25, TOTALS_MS, WASTE,
        .resizes = FIT_TIME},
};
// clang-format on
