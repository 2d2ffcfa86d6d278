// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/keys.h"

#include <string.h>

#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/source/columns.h"

static enum calendar_unit unit_of(const char *field)
{
    return strcmp(field, "day") == 0     ? DAYS
           : strcmp(field, "week") == 0  ? WEEKS
           : strcmp(field, "month") == 0 ? MONTHS
                                         : NO_UNIT;
}

void keys_read(struct options *options, const char *keys)
{
    struct arena *arena = options->arena;

    options->totals_by = "";
    options->step = NO_UNIT;
    for (char **typed = split_list(arena, keys); *typed; typed++) {
        const struct column *key = column_in(key_columns, trimmed(arena, *typed, strlen(*typed)));
        if (!key)
            refuse(*typed, "has no totals; they are by user, account, group, partition, qos, name, "
                           "node, program, module, day, week or month");
        if (list_has(options->totals_by, key->field))
            continue;
        if (unit_of(key->field) != NO_UNIT && options->step != NO_UNIT)
            refuse(keys, "may have only one of day, week and month");
        options->step = MAX(options->step, unit_of(key->field));
        options->totals_by = must(arena_printf(arena, "%s%s%s", options->totals_by,
                                               *options->totals_by ? "," : "", key->field));
    }
}
