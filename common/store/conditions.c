// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/conditions.h"

#include <string.h>

#include "common/store/functions.h"
#include "common/util/node_list.h"

static bool matches(const Condition *condition, const char *text)
{
    for (size_t i = 0; text && i < condition->n_patterns; i++)
        if (strcmp(condition->patterns[i], text) == 0 ||
            sqlite3_strglob(condition->patterns[i], text) == 0)
            return true;
    return false;
}

// A list such as "n[1-4]" matches if one of its nodes does.
static bool matches_a_node(const Condition *condition, const char *text)
{
    struct arena arena = {0};
    struct node_list list = {NULL, 0};
    bool has_one = false;

    if (text && strcmp(condition->field, "node_list") == 0 &&
        node_list_expand(&arena, text, &list) == 0)
        for (size_t i = 0; !has_one && i < list.count; i++)
            has_one = matches(condition, list.names[i]);
    arena_free(&arena);
    return has_one;
}

bool condition_holds(const Condition *condition, const char *text, double number)
{
    bool wants_equal = condition->comparison == COMPARISON__EQUAL;
    double other = condition->number;
    char digits[32];

    if (condition->n_patterns > 0) {
        // A user or a group without a name is its number.
        if (!text && !isnan(number))
            text = sqlite3_snprintf(sizeof digits, digits, "%.0f", number);
        return (matches(condition, text) || matches_a_node(condition, text)) == wants_equal;
    }
    if (!condition->has_number)
        return (!text && isnan(number)) == wants_equal;
    if (text || isnan(number))
        return false;
    switch (condition->comparison) {
    case COMPARISON__LESS:
        return number < other;
    case COMPARISON__AT_MOST:
        return number <= other;
    case COMPARISON__GREATER:
        return number > other;
    case COMPARISON__AT_LEAST:
        return number >= other;
    default:
        return (number == other || fabs(number - other) <= condition->margin) == wants_equal;
    }
}

static void call_holds(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const Query *query = ((const struct question *)sqlite3_user_data(call))->query;
    size_t index = (size_t)sqlite3_value_int(arguments[0]), of_jobs = query->filter->n_conditions;
    const Condition *condition =
        index < of_jobs ? query->filter->conditions[index] : query->having[index - of_jobs];

    (void)count;
    sqlite3_result_int(call, sqlite3_value_type(arguments[1]) == SQLITE_TEXT
                                 ? condition_holds(condition, function_text(arguments[1]), NAN)
                                 : condition_holds(condition, NULL, function_number(arguments[1])));
}

void conditions_define(struct question *question)
{
    function_define(question->store, "holds", 2, call_holds, question);
}
