// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/cpu_list.h"

#include <stdio.h>
#include <string.h>

#include "common/util/parse.h"

uint32_t cpu_list_parse(const char *text, cpu_set_t *cpus)
{
    uint32_t first;

    CPU_ZERO(cpus);
    while (scan_uint32(&text, &first) == 0) {
        uint32_t last = first;
        if (*text == '-') {
            text++;
            scan_uint32(&text, &last);
        }
        for (uint32_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
        text += *text == ',';
    }
    return (uint32_t)CPU_COUNT(cpus);
}

void cpu_list_format(const cpu_set_t *cpus, char *text, size_t size)
{
    size_t used = 0;
    int left = CPU_COUNT(cpus);

    text[0] = '\0';
    for (int first = 0, last = 0; left > 0; first = ++last) {
        char range[32];
        if (!CPU_ISSET(first, cpus))
            continue;
        while (CPU_ISSET(last + 1, cpus))
            last++;
        left -= last - first + 1;
        snprintf(range, sizeof range, last > first ? "%s%d-%d" : "%s%d", used ? "," : "", first,
                 last);
        bool fits = used + strlen(range) + (left > 0 ? strlen(",...") : 0) < size;
        used += (size_t)snprintf(text + used, size - used, "%s", fits ? range : ",...");
        if (!fits)
            return;
    }
}
