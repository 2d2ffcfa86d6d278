// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of a run and of a node by name, for the store's columns and the JSON. The totals of
// the metrics table follow the fields listed here.
#pragma once

#include "common/model/summary.h"

enum field_type { FIELD_TEXT, FIELD_INTEGER, FIELD_REAL, FIELD_TIME, FIELD_FLAG };

struct field {
    const char *name, *help;
    enum field_type type;
    const char *text; // for FIELD_TEXT; NULL if unknown
    double number;    // for the others; NAN if unknown
};

enum subject { SUBJECT_JOB, SUBJECT_NODE };

size_t field_count(enum subject subject);

// `figures` is the struct summary or node_summary, or NULL to get the description alone.
struct field field_at(enum subject subject, size_t index, const void *figures);
