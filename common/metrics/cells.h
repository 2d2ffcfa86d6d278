// SPDX-License-Identifier: GPL-2.0-or-later
// The cells of a series' buckets, and the columns of the series that are not the node's own.
#pragma once

#include "common/metrics/metrics.h"

// A value plus one, so that zeroed memory is unknown, and so is a short zero in a message.
typedef uint64_t cell_t;
#define CELL_UNKNOWN ((cell_t)0)

static inline cell_t cell_of(uint64_t value)
{
    return value + 1;
}

cell_t cell_join(enum metric_kind kind, cell_t a, cell_t b);

enum gpu_column { GPU_BUSY_MS, GPU_MEMORY, GPU_ENERGY_MJ, GPU_POWER_MW, GPU_COLUMNS };

enum outline_column { OUTLINE_CPU_MS, OUTLINE_MEMORY_KIB, OUTLINE_COLUMNS };
