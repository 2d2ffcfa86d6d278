// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/parse.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *names;
    int64_t ms;
} units[] = {
    {"s sec secs second seconds", SECOND_MS},
    {"m min mins minute minutes", MINUTE_MS},
    {"h hr hour hours", HOUR_MS},
    {"d day days", DAY_MS},
    {"w week weeks", 7 * DAY_MS},
    {"month months", 31 * DAY_MS},
    {"y year years", 366 * DAY_MS},
};

int scan_uint32(const char **cursor, uint32_t *number)
{
    const char *digit = *cursor;
    uint64_t value = 0;

    for (; isdigit((unsigned char)*digit) && value <= UINT32_MAX; digit++)
        value = value * 10 + (uint64_t)(*digit - '0');
    if (digit == *cursor || value > UINT32_MAX)
        return -1;
    *cursor = digit;
    *number = (uint32_t)value;
    return 0;
}

int parse_uint32(const char *text, uint32_t *number)
{
    uint32_t value;
    if (scan_uint32(&text, &value) < 0 || *text)
        return -1;
    *number = value;
    return 0;
}

int parse_duration(const char *text, int64_t bare_unit_ms, int64_t *ms)
{
    uint32_t whole;
    if (scan_uint32(&text, &whole) < 0)
        return -1;

    // Not strtod, which would follow the locale of whoever loaded the plugin.
    double count = whole, place = 1;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            count += (*text - '0') * (place /= 10);
    text += strspn(text, " ");

    int64_t unit = *text ? 0 : bare_unit_ms;
    for (size_t i = 0; i < LENGTH(units); i++)
        if (is_one_of(text, units[i].names))
            unit = units[i].ms;
    double total = count * (double)unit + 0.5;
    if (unit == 0 || total > (double)(INT64_MAX / 2))
        return -1;
    *ms = (int64_t)total;
    return 0;
}

bool is_one_of(const char *word, const char *list)
{
    size_t length = strlen(word);

    while (*list) {
        size_t item = strcspn(list, " ");
        if (item == length && strncasecmp(word, list, length) == 0)
            return true;
        list += item + strspn(list + item, " ");
    }
    return false;
}
