// SPDX-License-Identifier: GPL-2.0-or-later
// JSON on standard output. Fields may be added, never changed: docs/data.md is a contract.
#pragma once

#include <jansson.h>

#include "common/analysis/advice/changes.h"
#include "common/analysis/summary/fields.h"

// Each returns a new value. What is unknown or empty becomes null.
json_t *real_or_null(double number);
json_t *text_or_null(const char *text);
json_t *field_value(const struct field *field);
json_t *texts_array(const struct text *texts, size_t count);
json_t *changes_array(const struct changes *changes);
json_t *saving_object(const struct changes *changes, double seconds); // on a run of that length

// Add to an object and to an array. Both take over the value, and exit if memory runs out.
void put(json_t *object, const char *key, json_t *value);
void push(json_t *array, json_t *value);

// Prints an answer as it arrives: the items of its list one by one, and at the end the members of
// the object `rest`, which may be NULL. Both functions take over the value.
struct json_answer {
    const char *list;
    size_t count;
};
void json_answer_add(struct json_answer *answer, json_t *item);
void json_answer_end(struct json_answer *answer, json_t *rest);

// A list whose elements are made, printed and freed one at a time.
struct json_long_list {
    const char *key;
    size_t count;
    json_t *(*make)(const void *context, size_t index);
    const void *context;
};

// As json_answer_add, for an object in which the member of that key stands for the list.
void json_answer_add_long(struct json_answer *answer, json_t *item,
                          const struct json_long_list *list);
