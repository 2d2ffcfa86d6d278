// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/base/die.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/analysis/summary/format.h"

void refuse(const char *typed, const char *complaint)
{
    struct arena arena = {0};

    if (typed)
        warnx("'%s' %s", format_name(&arena, typed), complaint);
    else if (complaint)
        warnx("%s", complaint);
    fputs("Try 'jobeff-query --help'.\n", stderr);
    arena_free(&arena);
    exit(EXIT_USAGE);
}

void *must(void *allocated)
{
    if (!allocated)
        errx(EXIT_UNREACHABLE, "out of memory");
    return allocated;
}

void must_succeed(int status)
{
    if (status != 0)
        must(NULL);
}
