// SPDX-License-Identifier: GPL-2.0-or-later
// A group's figures, which all formats share.
#include <stdlib.h>

#include "query/base/die.h"
#include "query/views/groups/rollup.h"

#define FAILURES_NAMED 3

const struct figure_info figures[FIGURE_COUNT] = {
    [ELAPSED] = {"Run time", "elapsed_seconds", format_duration},
    [CPU_EFFICIENCY] = {"CPU efficiency", "cpu_efficiency", format_percent},
    [PEAK_CORES] = {"Busiest cores", "cpu_peak_cores", format_number},
    [MEMORY_PEAK] = {"Memory peak", "memory_peak_bytes", format_size},
    [MEMORY_EFFICIENCY] = {"Memory efficiency", "memory_efficiency", format_percent},
    [GPU_UTILIZATION] = {"GPU utilization", "gpu_utilization", format_percent},
};

static int compare_doubles(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

void group_spread(const struct job_group *group, enum figure figure, double spread[SPREAD_COUNT])
{
    const struct group_member *members = (const struct group_member *)group->members.bytes;
    double *values = must(calloc(group_size(group) + 1, sizeof *values));
    size_t count = 0;

    for (size_t i = 0; i < group_size(group); i++)
        if (!isnan(members[i].figures[figure]))
            values[count++] = members[i].figures[figure];
    qsort(values, count, sizeof *values, compare_doubles);
    if (count == 0)
        values[count++] = NAN;
    spread[LEAST] = values[0];
    spread[MEDIAN] = (values[(count - 1) / 2] + values[count / 2]) / 2;
    spread[NINTH_DECILE] = values[howmany(9 * count, 10) - 1];
    spread[MOST] = values[count - 1];
    free(values);
}

static void name_member(struct worst *worst, size_t *count, const struct group_member *member,
                        const char *why)
{
    for (size_t i = 0; i < *count; i++)
        if (worst[i].member == member)
            return;
    if (member)
        worst[(*count)++] = (struct worst){member, why};
}

static const struct group_member *extreme(const struct job_group *group, enum figure figure,
                                          double sign)
{
    const struct group_member *members = (const struct group_member *)group->members.bytes,
                              *best = NULL;

    for (const struct group_member *member = members; member < members + group_size(group);
         member++)
        if (!isnan(member->figures[figure]) &&
            (!best || sign * member->figures[figure] > sign * best->figures[figure]))
            best = member;
    return best;
}

size_t group_worst(const struct job_group *group, struct worst worst[WORST_MAX])
{
    static const char *const troubles[] = {NULL, "failed", "out of time", "out of memory"};
    const struct group_member *members = (const struct group_member *)group->members.bytes;
    size_t count = 0;

    for (int trouble = LENGTH(troubles) - 1; trouble > 0; trouble--)
        for (size_t i = 0; i < group_size(group) && count < FAILURES_NAMED; i++)
            if (members[i].trouble == trouble)
                name_member(worst, &count, &members[i], troubles[trouble]);
    name_member(worst, &count, extreme(group, GPU_UTILIZATION, -1), "idlest GPUs");
    name_member(worst, &count, extreme(group, MEMORY_PEAK, 1), "most memory");
    name_member(worst, &count, extreme(group, ELAPSED, 1), "longest");
    name_member(worst, &count, extreme(group, CPU_EFFICIENCY, -1), "least efficient");
    return count;
}
