// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/script/repeats.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/script/spelling.h"

#define WARNINGS_MAX 10
#define LINE_CHARACTERS 70

// Not within a name, a version or a path, but perhaps right after an option, as in -j8 or -Xmx4g.
static bool starts_number(const char *line, const char *at)
{
    const char *word = at;

    while (word > line && isalpha((unsigned char)word[-1]))
        word--;
    if (!isdigit((unsigned char)*at) || (word == line && at > word))
        return false;
    if (word < at)
        return word[-1] == '-' && (word - 1 == line || !isalnum((unsigned char)word[-2]));
    return at == line || (!isdigit((unsigned char)at[-1]) && !strchr("._/$&", at[-1]) &&
                          !(at[-1] == '-' && at - 1 > line && isalnum((unsigned char)at[-2])));
}

// Such as the 5h of "timeout 5h", where a program stops itself in good time.
static bool repeats_time(const char *at, double old, double new)
{
    const struct text word = format_text("%.*s", (int)strspn(at, "0123456789:smhd"), at);
    int64_t count;
    double seconds =
        isalnum((unsigned char)at[strlen(word.chars)]) || !strpbrk(word.chars, ":smhd") ? NAN
        : strchr(word.chars, ':')                            ? value_number(OPT_TIME, word.chars)
        : parse_duration(word.chars, SECOND_MS, &count) == 0 ? (double)count / SECOND_MS
                                                             : NAN;

    return seconds <= old && seconds >= old / 2 && seconds > new;
}

// A size counts if it no longer fits, as a heap is often a little under the limit.
static bool repeats(const char *at, const struct rewrite *rewrite)
{
    double old = value_number(rewrite->option, rewrite->old_value);
    double new = value_number(rewrite->option, rewrite->new_value);
    const char *after = at + strspn(at, "0123456789");
    bool has_unit = *after && strchr("kKmMgGtT", *after);
    const char *end = has_unit ? after + 1 + strspn(after + 1, "iBb") : after;

    if (rewrite->option == OPT_TIME)
        return repeats_time(at, old, new);
    if (isalnum((unsigned char)*end) || (*end && strchr("_/<>", *end)) ||
        (*end == '.' && isalnum((unsigned char)end[1])))
        return false;
    double mib = value_number(OPT_MEM, format_text("%.*s", (int)(end - at), at).chars);
    if (option_is_memory(rewrite->option))
        return mib == old || (has_unit && mib < old && mib > new);
    return rewrite->option < OPT_TIME && !has_unit && old > 1 && mib == old;
}

void warn_of_repeats(struct text_writer *out, const struct batch_script *script,
                     const struct rewrite *rewrite)
{
    char *rest = must(arena_strdup(script->arena, script->text));
    size_t warnings = 0;

    for (size_t number = 1; rest && warnings < WARNINGS_MAX; number++) {
        char *line = strsep(&rest, "\n"), *comment = strstr(line, " #");
        line += strspn(line, " \t");
        line[comment && comment > line ? (size_t)(comment - line) : strcspn(line, "\r")] = '\0';
        const char *at = *line == '#' ? "" : line;
        while (*at && !(starts_number(line, at) && repeats(at, rewrite)))
            at++;
        if (!*at)
            continue;
        text_write(out, TEXT_PARAGRAPH,
                   "Warning: line %zu has a number that may go with %s. Change it too if so:",
                   number, format_name(script->arena, rewrite->old));
        text_write(out, TEXT_OPTIONS, "%s",
                   format_printable(script->arena, line, false, LINE_CHARACTERS));
        warnings++;
    }
}
