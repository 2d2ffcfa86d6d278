// SPDX-License-Identifier: GPL-2.0-or-later
// The line of /proc/PID/stat.
#pragma once

#include <sys/types.h>

#include "plugins/spank/sources/kept_files.h"

// Numbered as in proc(5). Children count once they have been waited for.
enum stat_field {
    STAT_PARENT = 4,
    STAT_CHILDREN_FAULTS = 11,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS,
    STAT_CHILDREN_USER_TICKS,
    STAT_CHILDREN_SYSTEM_TICKS,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
    STAT_VIRTUAL_BYTES,
    STAT_RESIDENT_PAGES,
    STAT_CPU = 39,
};

struct process_stat {
    char name[64], state;
    uint64_t of[STAT_CPU + 1];
};

bool process_stat_parse(const char *line, struct process_stat *stat);
bool process_stat_read(struct kept_files *kept, pid_t pid, struct process_stat *stat);
