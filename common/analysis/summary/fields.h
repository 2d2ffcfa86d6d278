// SPDX-License-Identifier: GPL-2.0-or-later
// Every figure by name, for the store's tables and the JSON.
#pragma once

#include "common/analysis/summary/summary.h"

enum field_type { FIELD_TEXT, FIELD_INTEGER, FIELD_REAL, FIELD_TIME, FIELD_FLAG };

struct field {
    const char *name, *help;
    enum field_type type;
    const char *text; // for FIELD_TEXT; NULL if unknown
    double number;    // for the others; NAN if unknown
};

enum subject {
    SUBJECT_JOB,
    SUBJECT_NODE,
    SUBJECT_STEP, // from here on, the details of a node
    SUBJECT_TASK,
    SUBJECT_PROCESS,
    SUBJECT_PROCESS_POINT,
    SUBJECT_CORE,
    SUBJECT_CORE_POINT,
    SUBJECT_GPU,
    SUBJECT_GPU_POINT,
    SUBJECT_PROGRAM,
    SUBJECT_LIBRARY,
    SUBJECT_RANK,
    SUBJECT_VARIABLE,
    SUBJECT_COUNT
};

struct member {
    const char *name;
    size_t offset;
    enum field_type type;
    const char *help;
};

// The subjects form a tree: each detail is a list in its parent.
struct subject_info { // NOLINT(clang-analyzer-optin.performance.Padding): there are few
    const char *table, *help;
    const struct member *members;
    size_t member_count;
    size_t totals_offset; // of a struct values whose metrics follow the members, or 0

    enum subject parent;
    const char *key; // of the list in the JSON
    size_t list_offset, size;
    bool is_series;
};

extern const struct subject_info subjects[SUBJECT_COUNT];

#define FOR_EACH_DETAIL(each)                                                                      \
    for (enum subject each = SUBJECT_STEP; (each) < SUBJECT_COUNT; (each)++)

// Below a step, process, core or GPU, the first field only names that parent.
static inline bool first_field_names_parent(enum subject subject)
{
    return subjects[subject].parent >= SUBJECT_STEP;
}

// Gives a subject's next field, or false after the last. Start with *cursor at 0. `figures` is its
// struct, or NULL to get the descriptions alone.
bool field_next(enum subject subject, const void *figures, size_t *cursor, struct field *field);

// The item of a detail's list in `parent`, or NULL past its end.
const void *detail_at(enum subject subject, const void *parent, size_t index);

// NAN if unknown.
double sample_value(const Sample *sample, enum metric metric);

// As field_next does for the other subjects.
bool sample_field_next(const Sample *sample, size_t *cursor, struct field *field);
