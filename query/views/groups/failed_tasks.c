// SPDX-License-Identifier: GPL-2.0-or-later
// Which of an array's tasks failed, and of what.
#include <stdlib.h>
#include <string.h>

#include "query/base/die.h"
#include "query/views/groups/rollup.h"

static int by_task(const void *left, const void *right)
{
    return COMPARE(((const struct group_member *)left)->task_id,
                   ((const struct group_member *)right)->task_id);
}

static int by_cause(const void *left, const void *right)
{
    int order = strcmp(((const struct group_member *)left)->cause,
                       ((const struct group_member *)right)->cause);

    return order ? order : by_task(left, right);
}

static int most_common_first(const void *left, const void *right)
{
    const struct task_failure *a = left, *b = right;

    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->cause, b->cause);
}

// Such as "3,7-9", of members in order.
static const char *task_list(struct arena *arena, const struct group_member *members, size_t count)
{
    char *list = must(arena_array(arena, count, sizeof "4294967295,")), *end = list;

    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && members[last + 1].task_id <= members[last].task_id + 1)
            last++;
        end += sprintf(end, "%s%.0f", first > 0 ? "," : "", members[first].task_id);
        if (members[last].task_id > members[first].task_id)
            end += sprintf(end, "-%.0f", members[last].task_id);
    }
    return list;
}

struct failed_tasks group_failed_tasks(struct arena *arena, const struct job_group *group)
{
    const struct group_member *members = (const struct group_member *)group->members.bytes;
    struct group_member *failed = must(calloc(group_size(group) + 1, sizeof *failed));
    size_t count = 0;

    for (size_t i = 0; i < group_size(group); i++)
        if (members[i].cause && !isnan(members[i].task_id))
            failed[count++] = members[i];
    qsort(failed, count, sizeof *failed, by_task);

    struct failed_tasks tasks = {must(arena_array(arena, count, sizeof *tasks.causes)),
                                 .all = count > 0 ? task_list(arena, failed, count) : NULL};
    qsort(failed, count, sizeof *failed, by_cause);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && strcmp(failed[next].cause, failed[first].cause) == 0)
            next++;
        tasks.causes[tasks.count++] = (struct task_failure){
            failed[first].cause, task_list(arena, failed + first, next - first), next - first};
    }
    qsort(tasks.causes, tasks.count, sizeof *tasks.causes, most_common_first);
    free(failed);
    return tasks;
}
