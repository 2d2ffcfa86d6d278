// SPDX-License-Identifier: GPL-2.0-or-later
// Where a job's samples fell, within fixed bounds. Times are the CPU time that they stand for.
#pragma once

#include "common/metrics/code_kinds.h"
#include "common/util/base.h"

#define PROCESS_NAME_BYTES 16 // the kernel's
#define PROGRAM_NAME_BYTES 64
#define USAGE_ROWS 32

// The programs, or the libraries, with the most samples. A zeroed one is empty.
struct usage_table {
    struct usage_row {
        char name[PROGRAM_NAME_BYTES];
        uint64_t ms, waiting_ms;
        uint64_t head_start_ms; // what the row stood at whose place it took
    } rows[USAGE_ROWS];
};

struct rank_usage {
    uint32_t rank;
    uint64_t ms, waiting_ms;
};

struct program_counts {
    uint64_t samples;
    uint64_t kind_ms[CODE_KINDS]; // all samples, whether the tables list them or not
    struct usage_table programs, libraries;
    uint32_t rank_count;
    struct rank_usage ranks[RANKS_MAX]; // in order
};

// In a full table, a new name takes the place of the lowest and starts from its standing. So a name
// with over a 32nd of all samples always ends up listed, however many others came before it.
void usage_add(struct usage_table *table, const char *name, uint64_t ms, uint64_t waiting_ms);

// Ranks beyond RANKS_MAX are left out.
void ranks_add(struct program_counts *counts, const struct rank_usage *usage);

// Adds `from` to `into`, and empties it.
void program_counts_move(struct program_counts *into, struct program_counts *from);
