// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/titles.h"

#include <string.h>

#include "common/analysis/advice/rules.h"
#include "query/base/die.h"

// By the first of a column's names.
// clang-format off
static const struct {
    const char *name, *title;
} titles[] = {
    {"JobID", "Job"},                       {"JobName", "Name"},
    {"Advice", "Notes"},                    {"Start", "Started"},
    {"Elapsed", "Run time"},                {"TimeEff", "Of limit"},
    {"NCPUS", "CPUs"},                      {"CPUEff", "CPU use"},
    {"CoresNow", "Cores now"},              {"UnusedCPU", "Unused CPU time"},
    {"ReqMem", "Memory"},                   {"MaxRSS", "Memory peak"},
    {"MemEff", "Memory use"},               {"MemNow", "Memory now"},
    {"SpareGiBHrs", "Unused GiB-hours"},    {"GPUEff", "GPU use"},
    {"GPUsNow", "GPUs now"},                {"UnusedGPU", "Unused GPU time"},
    {"Idle", "Idle for"},                   {"GPUIdle", "GPU idle for"},

    {"Runs", "Runs"},                       {"CoreHrs", "Core-hours"},
    {"Unmeasured", "Not measured"},         {"UnusedCoreHrs", "Unused core-hours"},
    {"WaitingCoreHrs", "Waiting core-hours"}, {"GPUHrs", "GPU-hours"},
    {"UnusedGPUHrs", "Unused GPU-hours"},   {"UnusedGiBHrs", "Unused GiB-hours"},
    {"Failed", "Failed"},                   {"Timeouts", "Timed out"},
    {"OOM", "OOM kills"},                   {"LostCoreHrs", "Lost core-hours"},

    {"CPUTaken", "CPU taken"},              {"IOStall", "I/O stalls"},
    {"WentDown", "Lost with the node"},     {"Compared", "Compared runs"},
    {"Slow", "Slow runs"},                  {"TimeRatio", "Run time ratio"},
};
// clang-format on

const char *title_of(const struct column *column)
{
    size_t length = strcspn(column->names, " ");

    for (size_t i = 0; i < LENGTH(titles); i++)
        if (strlen(titles[i].name) == length && strncmp(titles[i].name, column->names, length) == 0)
            return titles[i].title;
    return NULL;
}

struct columns with_titles(struct columns columns)
{
    for (size_t i = 0; i < columns.count; i++)
        columns.list[i].title = title_of(&columns.list[i]);
    return columns;
}

const char *with_rule_title(struct arena *arena, const char *list, enum rule rule)
{
    return list ? must(arena_printf(arena, "%s, %s", list, rules[rule].title)) : rules[rule].title;
}
