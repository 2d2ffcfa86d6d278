// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/script/spelling.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/util/parse.h"

#define DIGITS "0123456789"

static bool is_time(enum slurm_option option)
{
    return option == OPT_TIME || option == OPT_TIME_MIN;
}

static double mib_of(const char *value)
{
    static const char units[] = "KMGT";
    double number;

    if (scan_decimal(&value, &number) < 0)
        return NAN;
    const char *unit = *value ? strchr(units, toupper((unsigned char)*value)) : units + 1;
    return unit ? number * pow(KIB, (double)(unit - units) - 1) : NAN;
}

double value_number(enum slurm_option option, const char *value)
{
    const char *gpu = option == OPT_GRES ? strstr(value, "gpu") : value;
    int64_t seconds;
    uint32_t count;

    if (option_is_memory(option))
        return mib_of(value);
    if (is_time(option))
        return parse_slurm_time(value, &seconds) == 0 ? (double)seconds : NAN;
    const struct text item = format_text("%.*s", gpu ? (int)strcspn(gpu, ",") : 0, gpu ? gpu : "");
    const char *colon = strrchr(item.chars, ':');
    return parse_uint32(colon ? colon + 1 : item.chars, &count) == 0 ? (double)count : NAN;
}

bool values_agree(enum slurm_option option, const char *a, const char *b)
{
    // Slurm rounds a time up to whole minutes.
    double unit = is_time(option) ? 60 : 1;

    return strcmp(a, b) == 0 ||
           ((option_is_memory(option) || is_time(option)) &&
            ceil(value_number(option, a) / unit) == ceil(value_number(option, b) / unit));
}

static struct text respell_memory(const char *value, const char *model)
{
    const char *unit = value + strspn(value, DIGITS), *manner = model + strspn(model, DIGITS ".");

    if (!*manner || !*unit)
        return format_text("%.0f", mib_of(value));
    return format_text("%.*s%c%.2s", (int)(unit - value), value,
                       islower((unsigned char)*manner) ? tolower((unsigned char)*unit) : *unit,
                       manner + 1);
}

static struct text respell_time(const char *value, const char *model)
{
    double seconds = value_number(OPT_TIME, value), minutes = ceil(seconds / 60),
           hours = floor(minutes / 60);
    const char *dash = strchr(model, '-'), *colon = strchr(model, ':');
    bool has_seconds = colon && strchr(colon + 1, ':');

    if (isnan(seconds) || isnan(value_number(OPT_TIME, model)))
        return format_text("%s", value);
    if (!dash && !colon)
        return format_text("%.0f", minutes);
    if (!dash && has_seconds)
        return format_text("%0*.0f:%02.0f:00", MIN((int)(colon - model), 2), hours,
                           fmod(minutes, 60));
    if (!dash)
        return hours > 0 ? format_text("%s", value) : format_text("%.0f:00", minutes);
    return format_text("%.0f-%02.0f:%02.0f%s", floor(hours / 24), fmod(hours, 24),
                       fmod(minutes, 60), has_seconds ? ":00" : "");
}

struct text respell(enum slurm_option option, const char *value, const char *model)
{
    return option_is_memory(option) ? respell_memory(value, model)
           : is_time(option)        ? respell_time(value, model)
                                    : format_text("%s", value);
}
