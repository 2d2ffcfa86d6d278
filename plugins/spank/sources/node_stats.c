// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/node_stats.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/cpu_list.h"
#include "common/util/parse.h"
#include "plugins/spank/sources/kernel_file.h"

static bool read_under(const char *root, struct kept_files *kept, const char *path, char *text,
                       size_t size)
{
    char full[PATH_MAX];
    snprintf(full, sizeof full, "%s%s", root, path);
    return kept_read(kept, AT_FDCWD, full, text, size);
}

void node_read_state(const char *root, struct kept_files *kept, struct values *values)
{
    char text[256]; // MemAvailable is on the third line
    const char *cursor = text;
    uint32_t whole, hundredths;
    uint64_t available;

    read_under(root, kept, "/proc/loadavg", text, sizeof text);
    if (scan_uint32(&cursor, &whole) == 0 && *cursor++ == '.' &&
        scan_uint32(&cursor, &hundredths) == 0)
        values_set(values, METRIC_NODE_LOAD, whole * UINT64_C(1000) + hundredths * UINT64_C(10));
    read_under(root, kept, "/proc/meminfo", text, sizeof text);
    if (kernel_file_number(text, "MemAvailable", &available))
        values_set(values, METRIC_NODE_FREE, available * KIB);
}

// The numbers are user, nice, system, idle, iowait, irq, softirq and steal, in clock ticks.
static void read_ticks(char *numbers, uint64_t *busy_ms, uint64_t *all_ms)
{
    static const bool is_busy[] = {true, true, true, false, false, true, true, false};
    uint64_t busy = 0, all = 0;

    for (size_t i = 0; i < LENGTH(is_busy); i++) {
        uint64_t ticks = strtoull(numbers, &numbers, 10);
        busy += ticks * is_busy[i];
        all += ticks;
    }
    *busy_ms = kernel_ticks_to_ms(busy);
    *all_ms = kernel_ticks_to_ms(all);
}

bool node_read_cores(const char *root, const struct ledger_core *cores, uint32_t count,
                     uint64_t *busy_ms, uint64_t *all_ms)
{
    char path[PATH_MAX], line[256];
    uint32_t found = 0, cpu;

    snprintf(path, sizeof path, "%s/proc/stat", root);
    FILE *stat = fopen(path, "re");
    while (stat && found < count && fgets(line, sizeof line, stat) &&
           strncmp(line, "cpu", 3) == 0) {
        const char *cursor = line + 3;
        if (scan_uint32(&cursor, &cpu) == 0 && cpu == cores[found].cpu) {
            read_ticks(line + (cursor - line), &busy_ms[found], &all_ms[found]);
            found++;
        }
    }
    if (stat)
        fclose(stat);
    return found == count;
}

uint64_t node_cpu_kilohertz(const char *root, uint32_t cpu)
{
    char path[80], text[32];

    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq", cpu);
    read_under(root, NULL, path, text, sizeof text);
    return kernel_file_number_or_0(text, "");
}

uint32_t node_threads_per_core(const char *root)
{
    char text[128];
    cpu_set_t siblings;

    read_under(root, NULL, "/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", text,
               sizeof text);
    uint32_t threads = cpu_list_parse(text, &siblings);
    return MAX(threads, 1);
}
