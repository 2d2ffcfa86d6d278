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

// How hard a GPU worked: each is a share of what it could have done in the time.
enum gpu_effort { EFFORT_SM, EFFORT_OCCUPANCY, EFFORT_TENSOR, EFFORT_BANDWIDTH, GPU_EFFORTS };

// These numbers are in messages and stores: only append.
enum gpu_column {
    GPU_BUSY_MS,
    GPU_MEMORY,
    GPU_ENERGY_MJ,
    GPU_POWER_MW,
    GPU_KNOWN_MS, // the time that GPU_BUSY_MS covers; the first release had none from here on
    GPU_EFFORT_KNOWN_MS, // the time that the next ones cover
    GPU_EFFORT_MS,       // one for each enum gpu_effort: its share times the time
    GPU_ENERGY_KNOWN_MS = GPU_EFFORT_MS + GPU_EFFORTS, // the time that GPU_ENERGY_MJ covers
    GPU_COLUMNS
};

enum outline_column { OUTLINE_CPU_MS, OUTLINE_MEMORY_KIB, OUTLINE_COLUMNS };
