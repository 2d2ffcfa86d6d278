// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/dates.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/util/parse.h"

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

static int parse_from_now(const char *rest, time_t now, time_t *time)
{
    int64_t ms = 0;

    if (*rest && (!strchr("+-", *rest) || parse_duration(rest + 1, SECOND_MS, &ms) < 0))
        return -1;
    *time = now + (*rest == '-' ? -ms : ms) / SECOND_MS;
    return 0;
}

static bool read_day_word(const char *text, struct tm *date)
{
    static const struct {
        const char *words;
        int days, hour;
    } known[] = {{"today midnight", 0, 0}, {"yesterday", -1, 0}, {"tomorrow", 1, 0},
                 {"elevenses", 0, 11},     {"noon", 0, 12},      {"fika", 0, 15},
                 {"teatime", 0, 16}};

    for (size_t i = 0; i < LENGTH(known); i++) {
        if (is_one_of(text, known[i].words)) {
            date->tm_mday += known[i].days;
            date->tm_hour = known[i].hour;
            return true;
        }
    }
    return false;
}

// Each of these reads the form into *date, and returns whether that took all of the text.
static bool read_clock(const char *text, struct tm *date)
{
    static const char *const forms[] = {"%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"};

    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm read = *date;
        const char *rest = strptime(text, forms[i], &read);
        if (rest && !*rest) {
            *date = read;
            return true;
        }
    }
    return false;
}

static bool read_date(const char *text, struct tm *date)
{
    static const char *const forms[] = {"%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m.%d.%y", "%m/%d",
                                        "%m.%d",    "%m%d%y",   "%m%d",     "%Y-%m"};

    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm read = *date;
        read.tm_mday = 1;
        const char *rest = strptime(text, forms[i], &read);
        size_t length = rest ? (size_t)(rest - text) : 0;
        // strptime would take "123" for December 3, and "26-1-2" for the year 26.
        if (!rest || read.tm_year < 70 || (forms[i][2] == '%' && length != strlen(forms[i])) ||
            (*rest &&
             !(strchr(forms[i], 'd') && strchr("T- ", *rest) && read_clock(rest + 1, &read))))
            continue;
        // Without a year it is the latest such month.
        if (!strpbrk(forms[i], "yY") && read.tm_mon > date->tm_mon)
            read.tm_year--;
        struct tm real = read;
        timegm(&real);
        *date = read;
        return real.tm_mon == read.tm_mon;
    }
    return false;
}

int parse_date(const char *text, time_t now, time_t *time)
{
    struct tm date;
    int64_t ms;

    // A bare length of time counts back.
    if (parse_duration(text, 0, &ms) == 0) {
        *time = now - ms / SECOND_MS;
        return 0;
    }
    if (strncasecmp(text, "now", strlen("now")) == 0)
        return parse_from_now(text + strlen("now"), now, time);
    if (!localtime_r(&now, &date))
        return -1;
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    if (!read_day_word(text, &date) && !read_clock(text, &date) && !read_date(text, &date))
        return -1;
    date.tm_isdst = -1;
    *time = mktime(&date);
    return 0;
}
