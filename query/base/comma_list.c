// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/comma_list.h"

#include <string.h>

#include "query/base/die.h"

char **split_list(struct arena *arena, const char *list)
{
    char *rest = must(arena_strdup(arena, list));
    char **items = must(arena_array(arena, strlen(list) / 2 + 2, sizeof *items)), **end = items;

    while (rest)
        if (*(*end = strsep(&rest, ",")))
            end++;
    *end = NULL;
    if (end == items)
        refuse(NULL, "an option has an empty value");
    return items;
}
