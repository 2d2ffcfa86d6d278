// SPDX-License-Identifier: GPL-2.0-or-later
// The fields that a query can name, as SQL. A name must be in a table of formulas or in fields.c,
// so that no text from a client becomes SQL.
#pragma once

#include "common/store/question.h"
#include "common/store/tables.h"

struct formula {
    const char *name, *value;
    const char *rank; // for sorting and to compare with a number, if not the value
};

// Ends with one that has no name. Its fields are joined by the columns of `jobs`.
extern const struct formula job_formulas[];

// A running job has no record, and so no user's name, yet.
#define USER_NAME                                                                                  \
    "coalesce(user, (SELECT user FROM jobs AS older WHERE older.uid = jobs.uid AND user NOT NULL"  \
    " AND " END_OR_NEVER " < " NEVER " ORDER BY " END_OR_NEVER " DESC), uid)"

// These append the query's fields with commas between them, and "ORDER BY" with its order and a
// comma after each. They fail on a field that `formulas` lacks.
void formulas_append_fields(const struct question *question, sqlite3_str *sql,
                            const struct formula *formulas);
void formulas_append_order(const struct question *question, sqlite3_str *sql,
                           const struct formula *formulas);

// Appends " AND ..." for each of the filter's conditions, if these are job_formulas, and otherwise
// for each of the query's `having`.
void formulas_append_conditions(const struct question *question, sqlite3_str *sql,
                                const struct formula *formulas);
