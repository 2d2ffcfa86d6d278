// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/rule_limits.h"

// Totals say something after this long. A shape takes a few readings more.
#define TOTALS_MS (20 * SECOND_MS)
#define SHAPE_MS (30 * SECOND_MS)

// docs/advice.md says what each threshold is a share of.
// clang-format off
const struct rule_setting rule_defaults[RULE_COUNT] = {
    [RULE_OUT_OF_MEMORY]      = {"out_of_memory",      2.00, 0},
    [RULE_THRASHING]          = {"thrashing",          0.10, TOTALS_MS},
    [RULE_TIME_LIMIT_REACHED] = {"time_limit_reached", 2.00, 0},
    [RULE_WAITING_RANKS]      = {"waiting_ranks",      0.25, TOTALS_MS},
    [RULE_TOO_MANY_RANKS]     = {"too_many_ranks",     0.35, TOTALS_MS},
    [RULE_SPINNING_THREADS]   = {"spinning_threads",   0.25, TOTALS_MS},
    [RULE_REFERENCE_BLAS]     = {"reference_blas",     0.25, TOTALS_MS},
    [RULE_FAILED_WITH_LESS]   = {"failed_with_less",   0.90, 0},
    [RULE_MEMORY_GROWTH]      = {"memory_growth",      0.50, SHAPE_MS},
    [RULE_NEAR_MEMORY_LIMIT]  = {"near_memory_limit",  0.95, 0},
    [RULE_IDLE_GPUS]          = {"idle_gpus",          0.01, TOTALS_MS},
    [RULE_BAD_BINDING]        = {"bad_binding",        0.25, TOTALS_MS},
    [RULE_QUEUED_STEPS]       = {"queued_steps",       0.65, TOTALS_MS},
    [RULE_MISSING_SRUN]       = {"missing_srun",       1.15, TOTALS_MS},
    [RULE_IDLE_NODES]         = {"idle_nodes",         0.05, TOTALS_MS},
    [RULE_TOO_MANY_THREADS]   = {"too_many_threads",   1.25, TOTALS_MS},
    [RULE_TOO_FEW_THREADS]    = {"too_few_threads",    0.50, TOTALS_MS},
    [RULE_CPU_TAKEN]          = {"cpu_taken",          0.25, TOTALS_MS},
    [RULE_WAITING_GPUS]       = {"waiting_gpus",       0.60, TOTALS_MS},
    [RULE_IO_WAIT]            = {"io_wait",            0.30, TOTALS_MS},
    [RULE_UNDERUSED_GPUS]     = {"underused_gpus",     0.25, TOTALS_MS},
    [RULE_OVERSIZED_GPUS]     = {"oversized_gpus",     0.25, TOTALS_MS},
    [RULE_IDLE_START]         = {"idle_start",         0.25, SHAPE_MS},
    [RULE_IDLE_TAIL]          = {"idle_tail",          0.25, SHAPE_MS},
    [RULE_IDLE]               = {"idle",               0.50, TOTALS_MS},
    [RULE_UNBALANCED_TASKS]   = {"unbalanced_tasks",   0.60, TOTALS_MS},
    [RULE_SERIAL_PHASE]       = {"serial_phase",       0.30, SHAPE_MS},
    [RULE_SERIAL_PROGRAM]     = {"serial_program",     1.15, TOTALS_MS},
    [RULE_TOO_MANY_CORES]     = {"too_many_cores",     0.65, TOTALS_MS},
    [RULE_TOO_MUCH_MEMORY]    = {"too_much_memory",    0.50, TOTALS_MS},
    [RULE_LONG_TIME_LIMIT]    = {"long_time_limit",    0.25, TOTALS_MS},
};
// clang-format on
