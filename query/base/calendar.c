// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/calendar.h"

#include <time.h>

#include "common/store/store.h"
#include "query/base/die.h"

#define HOUR_SECONDS 3600

static struct tm local_date(int64_t time)
{
    struct tm date = {0};

    localtime_r(&(time_t){time}, &date);
    return date;
}

int64_t calendar_start(enum calendar_unit unit, int64_t time, int count)
{
    struct tm date = local_date(time);

    if (unit == HOURS)
        return time - (date.tm_min * 60 + date.tm_sec) + (int64_t)count * HOUR_SECONDS;
    if (unit == MONTHS) {
        date.tm_mday = 1;
        date.tm_mon += count;
    } else {
        date.tm_mday += unit == WEEKS ? 7 * count - (date.tm_wday + 6) % 7 : count;
    }
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    date.tm_isdst = -1;
    return mktime(&date);
}

static char *label_of(struct arena *arena, enum calendar_unit unit, int64_t time)
{
    const struct tm date = local_date(calendar_start(unit, time, 0));
    char label[32] = "";

    // An hour comes twice when the clocks go back.
    strftime(label, sizeof label,
             unit == HOURS    ? "%F %H:00 %Z"
             : unit == MONTHS ? "%Y-%m"
                              : "%F",
             &date);
    return must(arena_strdup(arena, label));
}

void calendar_add_periods(struct arena *arena, enum calendar_unit unit, Query *query)
{
    const Filter *filter = query->filter;

    query->periods = must(arena_array(arena, PERIODS_MAX, sizeof(void *)));
    query->n_periods = 0;
    for (int64_t since = MAX(filter->since, 0), until; since < filter->until; since = until) {
        if (query->n_periods == PERIODS_MAX)
            refuse(NULL, "totals may have 4,000 days, weeks or months at most; choose a later -S");
        Period *period = query->periods[query->n_periods++] =
            must(arena_message(arena, &period__descriptor));
        until = MIN(MAX(calendar_start(unit, since, 1), since + 1), filter->until);
        period->label = label_of(arena, unit, since);
        period->since = since;
        period->until = until;
    }
}
