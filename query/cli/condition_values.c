// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/condition_values.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "common/config/rule_limits.h"
#include "common/util/accounts.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"
#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/cli/filters.h"
#include "query/source/options.h"

#define NODES_MAX 2000

// A number as it was typed, and what follows it.
struct amount {
    double number; // NAN if the text starts with none
    double margin; // half of its last digit
    const char *unit;
};

static struct amount amount_of(const char *value)
{
    struct amount amount = {.margin = 0.5, .unit = value};

    if (scan_decimal(&amount.unit, &amount.number) < 0)
        return (struct amount){NAN, 0, value};
    for (const char *point = strchr(value, '.'); point && ++point < amount.unit;)
        amount.margin /= 10;
    amount.unit += strspn(amount.unit, " ");
    return amount;
}

// 4G, 4GB and 4 GiB are the same, as in Slurm. NAN if it is no unit of size.
static double bytes_in(const char *unit)
{
    const char *letter = *unit ? strchr(SIZE_UNITS, toupper((unsigned char)*unit)) : NULL;

    if (is_one_of(unit, "B bytes"))
        return 1;
    return letter && (!unit[1] || is_one_of(unit + 1, "B iB"))
               ? pow(KIB, (double)(letter - SIZE_UNITS + 1))
               : NAN;
}

static double seconds_of(const char *value)
{
    int64_t count;

    if (is_one_of(value, "unlimited"))
        return INFINITY;
    if (strpbrk(value, ":-"))
        return parse_slurm_time(value, &count) < 0 ? NAN : (double)count;
    return parse_duration(value, 0, &count) < 0 ? NAN : (double)count / 1000;
}

// What one of the typed unit is in the field's own. NAN if the unit is wrong, or must not be left
// out.
static double scale_of(const struct column *column, struct amount amount, bool is_raw)
{
    if (!*amount.unit && (is_raw || amount.number == 0))
        return 1;
    switch (column->style) {
    case AS_PERCENT:
        // A bare 0.2 could mean 20% or 0.2%.
        return strcmp(amount.unit, "%") == 0 || (!*amount.unit && amount.number > 1) ? 0.01 : NAN;
    case AS_SIZE:
        return bytes_in(amount.unit);
    case AS_DURATION:
        return NAN;
    case AS_HOURS:
        return !*amount.unit || is_one_of(amount.unit, "h") ? 1 : NAN;
    default:
        return *amount.unit ? NAN : 1;
    }
}

static void set_number(struct arena *arena, Condition *condition, const struct column *column,
                       bool is_raw, const char *value)
{
    static const char *const forms[] = {
        [AS_DATE] = "a date such as 2026-03-01T14:30, today or 7d",
        [AS_COUNT] = "a number",
        [AS_FLAG] = "yes or no",
        [AS_NUMBER] = "a number",
        [AS_HOURS] = "a number of hours",
        [AS_DURATION] = "a time with its unit, such as 90s, 30m, 1h, 2d or 1-12:00:00",
        [AS_SIZE] = "a size with its unit, such as 500M or 4GiB",
        [AS_PERCENT] = "a percentage such as 20%"};
    const struct amount amount = amount_of(value);
    double scale = scale_of(column, amount, is_raw), number = amount.number * scale;
    time_t moment;

    // Equal means equal as it was typed, since a list rounds too.
    SET_FIELD(condition, margin, isnan(number) ? 0.5 : amount.margin * scale);
    if (column->style == AS_DATE)
        number = parse_date(value, time(NULL), &moment) < 0 ? NAN : (double)moment;
    else if (column->style == AS_FLAG)
        number = is_one_of(value, "yes true 1") ? 1 : is_one_of(value, "no false 0") ? 0 : NAN;
    else if (column->style == AS_DURATION && isnan(number))
        number = seconds_of(value);
    if (column->style == AS_PERCENT && number == 0)
        condition->margin = MIN(condition->margin, 0.005);
    if (isnan(number))
        refuse(value, must(arena_printf(arena, "is no value of %.*s, which takes %s",
                                        (int)strcspn(column->names, " "), column->names,
                                        forms[column->style])));
    SET_FIELD(condition, number, number);
}

static void check_rule(const char *pattern)
{
    struct arena arena = {0};
    const char *names = "is not a rule of advice; those are";

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (fnmatch(pattern, rule_defaults[rule].name, 0) == 0)
            return;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        names = must(
            arena_printf(&arena, "%s%s %s", names, rule > 0 ? "," : "", rule_defaults[rule].name));
    refuse(pattern, names);
}

static void add_pattern(struct arena *arena, Condition *condition, const char *pattern)
{
    condition->patterns =
        with_room(arena, condition->patterns, condition->n_patterns, sizeof(void *));
    condition->patterns[condition->n_patterns++] = must(arena_strdup(arena, must((void *)pattern)));
}

// n[01-16] means those nodes, and not what it would as a wildcard. Returns whether it is such a
// list.
static bool add_nodes(struct arena *arena, Condition *condition, const char *choice)
{
    struct node_list list;

    if (!is_one_of(condition->field, "node_list node") || strpbrk(choice, "*?") ||
        node_list_expand(arena, choice, &list) < 0)
        return false;
    if (list.count > NODES_MAX)
        refuse(choice, "has too many nodes for a condition; use a wildcard, or -N");
    for (size_t i = 0; i < list.count; i++)
        add_pattern(arena, condition, list.names[i]);
    return list.count > 0;
}

static void add_choice(struct arena *arena, Condition *condition, char *choice)
{
    const char *field = condition->field;
    const char *separator = strcmp(field, "notes") == 0     ? ","
                            : strcmp(field, "modules") == 0 ? ":"
                                                            : NULL;
    uint32_t id;

    if (strcmp(field, "notes") == 0)
        check_rule(choice);
    if (strcmp(field, "state") == 0 && !strpbrk(choice, "*?["))
        choice = state_name(arena, choice);
    add_pattern(arena, condition, choice);
    // A running job may have only the number.
    if ((strcmp(field, "user") == 0 && user_id(choice, &id) == 0) ||
        (strcmp(field, "group") == 0 && group_id(choice, &id) == 0))
        add_pattern(arena, condition, arena_printf(arena, "%u", id));
    // In a list, any item may match.
    if (separator) {
        add_pattern(arena, condition, arena_printf(arena, "%s%s*", choice, separator));
        add_pattern(arena, condition, arena_printf(arena, "*%s%s", separator, choice));
        add_pattern(arena, condition,
                    arena_printf(arena, "*%s%s%s*", separator, choice, separator));
    }
}

static void set_patterns(struct arena *arena, Condition *condition, const char *value)
{
    for (const char *rest = value; rest; rest = strchr(rest, '|') ? strchr(rest, '|') + 1 : NULL) {
        char *choice = stored_form(arena, trimmed(arena, rest, strcspn(rest, "|")));
        if (!*choice)
            refuse(value, "has an empty choice");
        if (!add_nodes(arena, condition, choice))
            add_choice(arena, condition, choice);
    }
}

// As the store ranks "CODE:SIGNAL". A plain number is an exit code.
static void set_exit(Condition *condition, const char *value)
{
    const char *rest = value;
    uint32_t code, signal = 0;

    if (scan_uint32(&rest, &code) < 0 ||
        (*rest && (*rest != ':' || parse_uint32(rest + 1, &signal) < 0)))
        refuse(value, "is not an exit code such as 1, or one with a signal such as 0:9");
    SET_FIELD(condition, number, code + 256.0 * signal);
}

void condition_set_value(struct arena *arena, Condition *condition, const struct column *column,
                         const char *name, const char *value)
{
    bool is_order = condition->comparison > COMPARISON__UNEQUAL, is_text = column->style < AS_DATE;
    bool is_unknown = strcmp(value, "-") == 0;

    if (is_order && is_unknown)
        refuse(name, "can only equal a dash, or not");
    if (!is_unknown && strcmp(column->field, "exit") == 0) {
        set_exit(condition, value);
        return;
    }
    if (is_order && is_text)
        refuse(name, strcmp(column->field, "job") == 0
                         ? "is text; JobIDRaw is the number"
                         : "is text, and takes = or !=, with * and ? as wildcards");
    if (is_text && !is_unknown)
        set_patterns(arena, condition, value);
    else if (!is_unknown)
        set_number(arena, condition, column, strchr(name, '_') != NULL, value);
}
