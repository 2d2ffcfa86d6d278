// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/ledger/programs.h"

#include <stdio.h>
#include <string.h>

static uint64_t standing(const struct usage_row *row)
{
    return row->head_start_ms + row->ms;
}

void usage_add(struct usage_table *table, const char *name, uint64_t ms, uint64_t waiting_ms)
{
    struct usage_row *row = table->rows, *lowest = row, *end = row + USAGE_ROWS;

    for (; row < end && strncmp(row->name, name, sizeof row->name - 1) != 0; row++)
        lowest = standing(row) < standing(lowest) ? row : lowest;
    if (row == end) {
        row = lowest;
        *row = (struct usage_row){.head_start_ms = standing(row)};
        snprintf(row->name, sizeof row->name, "%s", name);
    }
    row->ms += ms;
    row->waiting_ms += waiting_ms;
}

void ranks_add(struct program_counts *counts, const struct rank_usage *usage)
{
    struct rank_usage *place = counts->ranks, *end = place + counts->rank_count;

    while (place < end && place->rank < usage->rank)
        place++;
    if (place < end && place->rank == usage->rank) {
        place->ms += usage->ms;
        place->waiting_ms += usage->waiting_ms;
    } else if (counts->rank_count < RANKS_MAX) {
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        *place = *usage;
        counts->rank_count++;
    }
}

static void move_rows(struct usage_table *into, struct usage_table *from)
{
    for (struct usage_row *row = from->rows; row < from->rows + USAGE_ROWS && row->ms > 0; row++) {
        usage_add(into, row->name, row->ms, row->waiting_ms);
        *row = (struct usage_row){.ms = 0};
    }
}

void program_counts_move(struct program_counts *into, struct program_counts *from)
{
    into->samples += from->samples;
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++) {
        into->kind_ms[kind] += from->kind_ms[kind];
        from->kind_ms[kind] = 0;
    }
    move_rows(&into->programs, &from->programs);
    move_rows(&into->libraries, &from->libraries);
    for (uint32_t i = 0; i < from->rank_count; i++)
        ranks_add(into, &from->ranks[i]);
    from->samples = from->rank_count = 0;
}
