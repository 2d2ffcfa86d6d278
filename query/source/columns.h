// SPDX-License-Identifier: GPL-2.0-or-later
// The columns of lists and totals.
#pragma once

#include "common/analysis/summary/fields.h"
#include "query/source/result.h"

enum style {
    AS_TEXT,
    AS_NAME,
    AS_USER,
    AS_GROUP,
    AS_DATE,
    AS_COUNT,
    AS_FLAG,
    AS_NUMBER,
    AS_HOURS,
    AS_DURATION,
    AS_SIZE,
    AS_PERCENT
};

struct column { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of the table
    const char *names; // the first is the heading
    const char *field; // the store's name for it, and so the name in CSV and JSON
    enum style style;
    const char *help;
    size_t width;      // from NAME%30; 0 for the usual
    bool is_optional;  // a default column that is left out if it has no values
    const char *title; // for readers who do not know jobeff: its heading, and digits in groups
};

// Each ends with a zeroed one. Totals have the last three: their keys, their figures, and those of
// totals by node alone.
extern const struct column job_columns[], key_columns[], total_columns[], node_columns[];

// NULL if that list has no column with that name or field.
const struct column *column_in(const struct column *list, const char *name);

// Returns false if there is no such column.
bool column_find(const char *name, bool of_totals, struct column *found);

struct columns {
    struct column *list;
    size_t count;
};

// Parses `names` as the value of -o, or takes `defaults` if it is NULL. An unknown name is a usage
// error, and exits. In `defaults`, '?' marks an optional one.
struct columns columns_choose(struct arena *arena, const char *names, const char *defaults,
                              bool of_totals);

// Sets the query's order from names such as "-Elapsed,JobID", or exits with a usage error.
void columns_order(struct arena *arena, const char *names, bool of_totals, Query *query);

// The heading as table_new takes it, a cell's value for CSV and JSON, and its printable text.
struct text column_heading(const struct column *column);
struct field column_field(const struct column *column, struct cell cell);
const char *column_text(struct arena *arena, const struct column *column, struct cell cell);
