// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/gpu_check/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"

#define GAP_MS 150

static void add_row(struct tool *tool, char *headings, char *cells)
{
    for (char *heading, *cell, *end;
         (heading = strsep(&headings, ",")) && (cell = strsep(&cells, ","));) {
        double value = strtod(cell, &end);
        heading += strspn(heading, " ");
        heading[strcspn(heading, " \r\n")] = '\0';
        for (size_t i = 0; i < TOOL_FIGURES && end > cell; i++) {
            if (strcmp(heading, tool->load->headings[i]) == 0) {
                tool->sums[i] += value;
                tool->counts[i]++;
            }
        }
    }
}

void *tool_run(void *data)
{
    struct tool *tool = data;
    const struct load *load = tool->load;
    char command[256], headings[8 * KIB], cells[8 * KIB];

    snprintf(command, sizeof command, "timeout 10 %s %s%.*s%s 2>/dev/null", load->tool,
             load->before, (int)strspn(tool->address, "0123456789abcdefABCDEF:."), tool->address,
             load->after);
    while (pause_before(tool->deadline, GAP_MS)) {
        FILE *said = popen(command, "re"); // NOLINT(cert-env33-c): it has no text of a user's
        if (!said)
            break;
        // The load has ended by the time of a late answer.
        if (fgets(headings, sizeof headings, said) && fgets(cells, sizeof cells, said) &&
            ms_until(tool->deadline) > 0)
            add_row(tool, headings, cells);
        pclose(said);
    }
    return NULL;
}
