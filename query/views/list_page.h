// SPDX-License-Identifier: GPL-2.0-or-later
// What the files of a list's page share. Only list_*.c include this.
#pragma once

#include <string.h>

#include "common/config/rule_limits.h"
#include "query/output/page_list.h"
#include "query/source/columns.h"

// What a run's line says of its ending and its notes.
struct glance {
    const char *state;
    const char *cause; // NULL if the state says it all
    enum tone tone;
    bool ran_out_of_memory;
    double attempt;
    enum rule note; // the worst that the cause does not tell of; RULE_COUNT if there is none
    size_t note_count;
    const char *titles; // of all those notes, or NULL
};

// The fields that a page asks for beside its columns.
enum extra {
    PROBLEM,
    EXIT_CODE,
    SIGNAL,
    ATTEMPT,
    ARRAY_ID,
    TASK_ID,
    TASK_COUNT,
    OWNER_ID,
    CLUSTER,
    EXTRAS
};

struct listed_run {
    struct cell *cells; // one for each column
    const struct cell *extras;
    struct glance glance;
    struct listed_array *array; // NULL unless it is folded
};

struct listed_array {
    const char *id;
    const struct listed_run *first;  // in the list's order
    const struct listed_run **tasks; // the latest attempt of each
    size_t count;
    struct listed_run *const *runs; // with the earlier attempts
    size_t run_count;
};

static inline bool column_is(const struct column *column, const char *field)
{
    return strcmp(column->field, field) == 0;
}

// list_runs.c

// `state` and `notes` are NULL if the list lacks that column.
struct glance glance_at(struct arena *arena, const char *state, const char *notes,
                        const struct cell *extras);
struct page_cell run_cell(struct arena *arena, const struct column *column, struct cell cell,
                          const struct glance *glance);

// list_arrays.c

// Sets the array of each run that is one of several tasks. The runs come with the latest first.
void fold_arrays(struct arena *arena, struct listed_run *runs, size_t count);

// The cell that stands for those at `index` of all its tasks.
struct page_cell array_cell(struct arena *arena, const struct column *column, size_t index,
                            const struct listed_array *array);
