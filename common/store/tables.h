// SPDX-License-Identifier: GPL-2.0-or-later
// The text of the tables. SQLite keeps the comments, so `.schema` documents a store to whoever
// opens it.
//
// Samples and details are most of a store. To save space, their rows name a report instead of a run
// and a node, and hold rates as whole numbers. A view of each such table undoes both.
#pragma once

#include "common/store/sql.h"

// SQLite uses a partial index, or one on an expression, only for a query with the very same text.
// These are the states of runs that Slurm has yet to report as ended, and a sort key that puts
// running jobs after all others.
#define OPEN_STATES "('RUNNING', 'SUSPENDED', 'COMPLETING')"
#define NEVER "1000000000000"
#define END_OR_NEVER "ifnull(end_time, " NEVER ")"

// The columns of `jobs` that some index has.
#define INDEXED_JOB_COLUMNS "job_id array_job_id array_task_id het_job_id uid end_time state"

// Tables are numbered as the subjects are, and `samples` comes last.
enum { TABLE_SAMPLES = SUBJECT_COUNT, TABLE_COUNT };

// A table whose columns follow from the fields or the metrics.
struct table {
    int number;
    const char *name, *help; // `name` is the view's, if it has one
    char stored_name[64], key[64];
    bool has_view, has_item, is_series;
};

struct table table_at(int number);

// As field_next, without values. `run`, `report` and `item` are not among the fields.
bool table_next_field(const struct table *table, size_t *cursor, struct field *field);

// Each of these appends text: all that a new store has, the table of upgrades, one table, and its
// view.
void tables_append(sqlite3_str *sql);
void tables_append_upgrades(sqlite3_str *sql);
void table_append(sqlite3_str *sql, const struct table *table);
void table_append_view(sqlite3_str *sql, const struct table *table);

// Creates a table that a migration brings. A site's table of that name is renamed.
void tables_create_own(struct store *store, const char *name, void (*append)(sqlite3_str *sql));

// A field's line in a table, "\n  name TYPE, -- help", and in a view. They return text for
// sqlite3_free, or NULL when memory runs out.
char *table_column_line(const struct field *field, bool is_of_series);
char *table_view_line(const struct field *field, bool is_of_series);

// In a view, this follows the last column.
#define VIEW_SOURCE "\n  FROM reports JOIN "

// The column of `records` that tells whether a release without upgrades has written to the store.
extern const struct field record_derivation;

// Whether that field of a series is stored multiplied by SCALED_UNITS, and rounded.
bool column_is_scaled(const struct field *field);
#define SCALED_UNITS 1e4
