// SPDX-License-Identifier: GPL-2.0-or-later
// Prints rows of columns as a table, CSV or JSON, as they arrive.
#pragma once

#include "query/output/json.h"
#include "query/output/table.h"
#include "query/source/columns.h"
#include "query/source/options.h"

struct rows {
    const struct options *options;
    struct columns columns;
    struct table table;
    struct json_answer json;
    size_t count;
};

// `list` is the key of the rows in the JSON. Only a table goes to `out`.
struct rows rows_begin(struct output *out, const struct options *options, struct columns columns,
                       const char *list);

// Adds to the default columns those that the options' conditions and order name, if the rows are a
// table for people.
const char *rows_widen_defaults(const struct options *options, const char *defaults);

// Makes the query ask for the columns' fields.
void rows_ask(const struct rows *rows, Query *query);

// Prints a row. It is a row_fn, whose context is the struct rows.
void rows_add(void *rows, const struct cell *cells);

// `rest` is as for json_answer_end.
void rows_end(struct rows *rows, json_t *rest);
