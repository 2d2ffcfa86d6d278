// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void failure_describe(struct failure *failure, const char *format, ...)
{
    int saved = errno;
    struct failure described; // the arguments may point into *failure
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(described.text, sizeof described.text, format, arguments);
    va_end(arguments);
    *failure = described;
    errno = saved;
}
