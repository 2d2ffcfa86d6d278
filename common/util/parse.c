// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/parse.h"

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

int scan_decimal(const char **cursor, double *number)
{
    uint32_t whole;
    double place = 1;

    if (scan_uint32(cursor, &whole) < 0)
        return -1;
    *number = whole;
    if (**cursor == '.')
        for (++*cursor; isdigit((unsigned char)**cursor); ++*cursor)
            *number += (**cursor - '0') * (place /= 10);
    return 0;
}

int parse_duration(const char *text, int64_t bare_unit_ms, int64_t *ms)
{
    double count;

    if (scan_decimal(&text, &count) < 0)
        return -1;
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

int parse_slurm_time(const char *text, int64_t *seconds)
{
    static const int64_t places[] = {3600, 60, 1};
    bool has_days = strchr(text, '-') != NULL;
    uint32_t days = 0, parts[LENGTH(places)];
    size_t count = 0;

    if (has_days && (scan_uint32(&text, &days) < 0 || *text++ != '-'))
        return -1;
    do {
        if (count == LENGTH(places) || scan_uint32(&text, &parts[count++]) < 0)
            return -1;
    } while (*text++ == ':');
    if (text[-1])
        return -1;

    size_t first = has_days || count == LENGTH(places) ? 0 : 1;
    *seconds = (int64_t)days * 86400;
    for (size_t i = 0; i < count; i++)
        *seconds += parts[i] * places[first + i];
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
