// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/path.h"

#include <string.h>

void path_tidy(char *path)
{
    char *end = path;

    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", length) == 0) {
            while (end > path && *--end != '/')
                continue;
        } else if (length != 1 || *part != '.') {
            *end++ = '/';
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    end[end == path] = '\0';
}
