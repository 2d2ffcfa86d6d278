// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/process_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool process_stat_parse(const char *line, struct process_stat *stat)
{
    // A name can hold anything, brackets and newlines too.
    const char *name = strchr(line, '('), *end = strrchr(line, ')');

    if (!name || !end || end < name || strlen(end) < strlen(") S "))
        return false;
    const char *cursor = end + strlen(") S");
    for (int field = STAT_PARENT; field <= STAT_CPU; field++) {
        char *next;
        stat->of[field] = strtoull(cursor, &next, 10);
        if (next == cursor)
            return false;
        cursor = next;
    }
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(end - name - 1), name + 1);
    stat->state = end[2];
    return true;
}

bool process_stat_read(struct kept_files *kept, pid_t pid, struct process_stat *stat)
{
    char path[32], line[1024];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return kept_read(kept, AT_FDCWD, path, line, sizeof line) && process_stat_parse(line, stat);
}
