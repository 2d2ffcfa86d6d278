// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/json.h"

#include <string.h>

#include "query/base/dates.h"
#include "query/base/die.h"

#define SCHEMA 1
#define SIGNIFICANT_DIGITS 12

json_t *real_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *text_or_null(const char *text)
{
    return text && *text ? json_string(text) : json_null();
}

json_t *field_value(const struct field *field)
{
    if (field->text || !isfinite(field->number))
        return text_or_null(field->text);
    switch (field->type) {
    case FIELD_TIME:
        return json_string(format_iso_time(field->number).chars);
    case FIELD_FLAG:
        return json_boolean(field->number != 0);
    case FIELD_REAL:
        return json_real(field->number);
    default:
        return json_integer(llround(field->number));
    }
}

json_t *texts_array(const struct text *texts, size_t count)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count; i++)
        push(array, json_string(texts[i].chars));
    return array;
}

json_t *saving_object(const struct changes *changes, double seconds)
{
    json_t *object = json_object();

    put(object, "core_hours", real_or_null(changes->freed.cpus * seconds / 3600));
    put(object, "gpu_hours", real_or_null(changes->freed.gpus * seconds / 3600));
    put(object, "gib_hours", real_or_null(changes->freed.bytes / (KIB * MIB) * seconds / 3600));
    return object;
}

json_t *changes_array(const struct changes *changes)
{
    json_t *array = json_array();

    for (size_t i = 0; i < changes->count; i++) {
        json_t *change = json_object();
        put(change, "old", text_or_null(changes->list[i].old.chars));
        put(change, "new", text_or_null(changes->list[i].new.chars));
        push(array, change);
    }
    return array;
}

void put(json_t *object, const char *key, json_t *value)
{
    must_succeed(json_object_set_new(object, key, value));
}

void push(json_t *array, json_t *value)
{
    must_succeed(json_array_append_new(array, value));
}

// jansson gives each line's end as a piece of its own.
static int write_piece(const char *piece, size_t size, void *indent)
{
    fwrite_unlocked(piece, 1, size, stdout);
    for (int i = size == 1 && *piece == '\n' ? *(const int *)indent : 0; i > 0; i--)
        putchar_unlocked(' ');
    return 0;
}

static void print_indented(const json_t *value, int indent)
{
    // In ASCII, a name cannot reach a terminal as control characters.
    must_succeed(json_dump_callback(value, write_piece, &indent,
                                    JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY |
                                        JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)));
}

static void print_opening(const struct json_answer *answer)
{
    printf("{\n  \"schema\": %d,\n  \"%s\": [", SCHEMA, answer->list);
}

static void begin_item(struct json_answer *answer)
{
    if (answer->count == 0)
        print_opening(answer);
    fputs(answer->count++ > 0 ? ",\n    " : "\n    ", stdout);
}

void json_answer_add(struct json_answer *answer, json_t *item)
{
    begin_item(answer);
    print_indented(item, 4);
    json_decref(item);
}

static void print_long_list(const struct json_long_list *list)
{
    putchar('[');
    for (size_t i = 0; i < list->count; i++) {
        json_t *element = list->make(list->context, i);
        fputs(i > 0 ? ",\n        " : "\n        ", stdout);
        print_indented(element, 8);
        json_decref(element);
    }
    fputs(list->count > 0 ? "\n      ]" : "]", stdout);
}

void json_answer_add_long(struct json_answer *answer, json_t *item,
                          const struct json_long_list *list)
{
    const char *key, *before = "{";
    const json_t *value;

    begin_item(answer);
    json_object_foreach(item, key, value)
    {
        printf("%s\n      \"%s\": ", before, key);
        if (strcmp(key, list->key) == 0)
            print_long_list(list);
        else
            print_indented(value, 6);
        before = ",";
    }
    fputs("\n    }", stdout);
    json_decref(item);
}

void json_answer_end(struct json_answer *answer, json_t *rest)
{
    const char *key;
    const json_t *value;

    if (answer->count == 0)
        print_opening(answer);
    fputs(answer->count > 0 ? "\n  ]" : "]", stdout);
    json_object_foreach(rest, key, value)
    {
        printf(",\n  \"%s\": ", key);
        print_indented(value, 2);
    }
    fputs("\n}\n", stdout);
    json_decref(rest);
}
