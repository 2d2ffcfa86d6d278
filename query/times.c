// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <time.h>

#include "query/views.h"

static struct text format_time(double time, bool iso)
{
    time_t whole = isfinite(time) ? (time_t)time : 0;
    struct tm local;
    struct text text;

    if (!isfinite(time) || !localtime_r(&whole, &local))
        return format_text("-");
    strftime(text.chars, sizeof text.chars, iso ? "%FT%T" : "%F %T", &local);
    long minutes = local.tm_gmtoff / 60, size = minutes < 0 ? -minutes : minutes;
    return iso ? format_text("%s%c%02ld:%02ld", text.chars, minutes < 0 ? '-' : '+', size / 60,
                             size % 60)
               : text;
}

struct text format_iso_time(double time)
{
    return format_time(time, true);
}

struct text format_local_time(double time)
{
    return format_time(time, false);
}
