// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/comma_list.h"

#include <ctype.h>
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

char *trimmed(struct arena *arena, const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return must(arena_printf(arena, "%.*s", (int)length, text));
}

bool list_has(const char *list, const char *item)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}
