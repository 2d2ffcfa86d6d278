// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/conditions.h"

#include <string.h>

#include "common/store/store.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/cli/condition_values.h"

#define OPERATOR_SIGNS "<>=!"

// One condition's text, in its parts.
struct typed {
    const char *whole, *name, *value;
    Comparison comparison;
};

static struct typed take_apart(struct arena *arena, const char *text)
{
    static const struct {
        const char *signs;
        Comparison comparison;
    } operators[] = {{"=", COMPARISON__EQUAL},    {"==", COMPARISON__EQUAL},
                     {"!=", COMPARISON__UNEQUAL}, {"<>", COMPARISON__UNEQUAL},
                     {"<", COMPARISON__LESS},     {"<=", COMPARISON__AT_MOST},
                     {">", COMPARISON__GREATER},  {">=", COMPARISON__AT_LEAST}};
    size_t before = strcspn(text, OPERATOR_SIGNS), signs = strspn(text + before, OPERATOR_SIGNS);
    struct typed typed = {trimmed(arena, text, strlen(text)), trimmed(arena, text, before),
                          .value =
                              trimmed(arena, text + before + signs, strlen(text + before + signs))};

    if (signs == 0 || !*typed.name)
        refuse(typed.whole, "is not a condition such as CPUEff<20%. Put | between choices, and in "
                            "a shell quote it");
    if (!*typed.value)
        refuse(typed.whole, "has no value; a dash stands for unknown");
    for (size_t i = 0; i < LENGTH(operators); i++) {
        typed.comparison = operators[i].comparison;
        if (strlen(operators[i].signs) == signs &&
            strncmp(operators[i].signs, text + before, signs) == 0)
            return typed;
    }
    refuse(typed.whole, "needs one of <, <=, >, >=, = and !=");
}

static void append_text(struct arena *arena, const char **list, const char *text)
{
    *list = *list ? must(arena_printf(arena, "%s, %s", *list, text)) : text;
}

static void add(struct options *options, const char *text, bool is_of_rows)
{
    struct arena *arena = options->arena;
    const struct typed typed = take_apart(arena, text);
    Filter *filter = &options->filter;
    struct column column;

    is_of_rows = is_of_rows || !column_find(typed.name, false, &column);
    if (is_of_rows && !column_find(typed.name, true, &column))
        refuse(typed.name, column_find(typed.name, false, &column)
                               ? "is a column of jobs, and so is for --where"
                               : "is not a column; -e lists them");
    if (is_of_rows && options->view != VIEW_TOTALS)
        refuse(typed.name, "is a column of totals, and needs --totals");
    if (filter->n_conditions + options->row_condition_count == ROW_FIELDS_MAX)
        refuse(NULL, "a question may have 64 conditions at most");

    Condition *condition = must(arena_message(arena, &condition__descriptor));
    condition->field = must(arena_strdup(arena, column.field));
    condition->comparison = typed.comparison;
    condition_set_value(arena, condition, &column, typed.name, typed.value);
    if (is_of_rows)
        options->row_conditions[options->row_condition_count++] = condition;
    else
        filter->conditions[filter->n_conditions++] = condition;
    append_text(arena, is_of_rows ? &options->having : &options->where, typed.whole);
}

void conditions_read(struct options *options)
{
    struct arena *arena = options->arena;
    const char *const lists[] = {options->where, options->having};

    if (options->having && options->view != VIEW_TOTALS)
        refuse(NULL, "--having chooses rows of --totals; --where chooses jobs");
    options->where = options->having = NULL;
    options->filter.conditions = must(arena_array(arena, ROW_FIELDS_MAX, sizeof(void *)));
    options->row_conditions = must(arena_array(arena, ROW_FIELDS_MAX, sizeof(void *)));
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (char **item = lists[i] ? split_list(arena, lists[i]) : NULL; item && *item; item++)
            add(options, *item, i == 1);
}
