// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/util/utf8.h"

static const char *const size_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
static const struct text dash = {"-"};

struct text format_text(const char *format, ...)
{
    struct text text;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text.chars, sizeof text.chars, format, arguments);
    va_end(arguments);
    return text;
}

bool format_days_as_hours;

struct text format_slurm_time(double seconds)
{
    if (!isfinite(seconds))
        return dash;
    long long whole = llround(seconds), days = whole / 86400;
    struct text clock =
        format_text("%02lld:%02lld:%02lld", whole / 3600 % 24, whole / 60 % 60, whole % 60);
    return days > 0 ? format_text("%lld-%s", days, clock.chars) : clock;
}

struct text format_duration(double seconds)
{
    return format_days_as_hours && isfinite(seconds) && round(seconds) >= 86400
               ? format_count(seconds / 3600, "hour")
               : format_slurm_time(seconds);
}

struct text format_number(double number)
{
    if (!isfinite(number))
        return dash;
    double scale = number < 1 ? 100 : number < 100 ? 10 : 1;
    return format_text("%.15g", round(number * scale) / scale);
}

struct text format_count(double count, const char *noun)
{
    return format_text("%s %s%s", format_number(count).chars, noun, count == 1 ? "" : "s");
}

// Returns the index of the largest unit of which there is a whole one.
static size_t size_unit(double bytes)
{
    size_t unit = 0;
    while (unit + 1 < LENGTH(size_units) && bytes >= pow(1024, (double)unit + 1))
        unit++;
    return unit;
}

static struct text size_in(double bytes, size_t unit)
{
    return format_number(bytes / pow(1024, (double)unit));
}

struct text format_size(double bytes)
{
    size_t unit = size_unit(bytes);
    return isfinite(bytes) ? format_text("%s %s", size_in(bytes, unit).chars, size_units[unit])
                           : dash;
}

struct text format_size_of(double part, double whole)
{
    if (isnan(whole))
        return format_size(part);
    bool same_unit = isfinite(part) && size_unit(part) == size_unit(whole);
    struct text first = same_unit ? size_in(part, size_unit(part)) : format_size(part);
    return format_text("%s of %s", first.chars, format_size(whole).chars);
}

struct text format_cores(double cores)
{
    return format_count(cores < 10 ? round(cores * 10) / 10 : round(cores), "core");
}

struct text format_percent(double fraction)
{
    return isfinite(fraction) ? format_text("%.0f%%", 100 * fraction) : dash;
}

struct text format_bar(double fraction)
{
    static const char cells[] = "####################....................";
    const int length = (int)strlen(cells) / 2;

    if (!isfinite(fraction))
        return (struct text){""};
    return format_text("[%.*s]", length,
                       cells + length - lround(fmin(fmax(fraction, 0), 1) * length));
}

struct text format_job_id(const struct summary *summary)
{
    // Lists call this for every job, and printf is much faster with integers.
    if (!isnan(summary->array_job_id + summary->array_task_id))
        return format_text("%lld_%lld", llround(summary->array_job_id),
                           llround(summary->array_task_id));
    if (!isnan(summary->het_job_id + summary->het_job_offset))
        return format_text("%lld+%lld", llround(summary->het_job_id),
                           llround(summary->het_job_offset));
    return format_text("%lld", llround(summary->job_id));
}

// Until Slurm's record comes, the cluster's name is the job's own word.
struct text format_query_command(const struct summary *summary)
{
    const char *cluster = summary->is_among_clusters && summary->cluster ? summary->cluster : "";
    bool is_plain =
        *cluster && !cluster[strspn(cluster, "abcdefghijklmnopqrstuvwxyz0123456789_.-")];

    return format_text("jobeff-query%s%.64s", is_plain ? " -M " : "", is_plain ? cluster : "");
}

// Controls, and the separators and direction marks that would rearrange a line.
static bool is_unsafe(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

const char *format_printable(struct arena *arena, const char *text, bool utf8, size_t most)
{
    char *printable = text ? arena_array(arena, strlen(text) + 1, strlen("\\x1B")) : NULL;
    char *out = printable;

    if (!printable)
        return dash.chars;
    for (size_t shown = 0; *text;) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        bool as_is = length > 0 && !is_unsafe(character) && (utf8 || length == 1);
        struct text piece = as_is        ? format_text("%.*s", (int)length, text)
                            : length < 2 ? format_text("\\x%02X", character)
                                         : format_text("\\u%04X", character);
        shown += as_is ? 1 : strlen(piece.chars);
        out = stpcpy(out, shown > most ? "..." : piece.chars);
        if (shown > most)
            break;
        text += MAX(length, 1);
    }
    return printable;
}

const char *format_name(struct arena *arena, const char *name)
{
    return format_printable(arena, name, false, NAME_CHARACTERS);
}
