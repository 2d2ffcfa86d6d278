// SPDX-License-Identifier: GPL-2.0-or-later
// Which request a group is offered.
#include "query/base/die.h"
#include "query/output/table.h"
#include "query/views/groups/rollup.h"

// A larger run that took longer than this, against the smallest, had more to do.
#define SAME_WORK_SPEED_UP 0.9

const struct group_need *group_need_of_size(const struct job_group *group,
                                            const struct scaling *scaling, double size)
{
    const struct sized_need *sizes = (const struct sized_need *)group->sizes.bytes;

    for (size_t i = 0; i < group->sizes.size / sizeof *sizes; i++)
        if ((scaling->is_by_gpus ? sizes[i].gpus : sizes[i].cpus) == size &&
            sizes[i].need.succeeded > 0)
            return &sizes[i].need;
    return NULL;
}

static struct scaling group_scaling(struct arena *arena, const struct job_group *group)
{
    const struct group_member *members = (const struct group_member *)group->members.bytes;
    struct timed_run *runs = must(arena_array(arena, group_size(group), sizeof *runs));
    size_t count = 0;

    for (const struct group_member *each = members; each < members + group_size(group); each++)
        if (each->has_succeeded && each->cpus > 0)
            runs[count++] = (struct timed_run){each->cpus, each->gpus, each->figures[ELAPSED]};
    return scaling_of(arena, runs, count);
}

struct proposal group_proposal(struct rollup *rollup, const struct job_group *group)
{
    const struct proposal for_all = {&group->need, {.count = 0}};

    if (group->sizes.size < 2 * sizeof(struct sized_need))
        return for_all;
    const struct scaling scaling = group_scaling(&rollup->arena, group);
    const struct size size = group_need_size(&group->need, rollup->limits);
    double covering =
        scaling.is_by_gpus ? size.gpus_per_node * size.nodes : size.tasks * size.cpus_per_task;
    bool is_trial =
        scaling.count > 0 && !(covering <= scaling.pick->size) &&
        scaling.steps->seconds * 1000 >= (double)rollup->limits[RULE_TOO_MANY_CORES].min_runtime_ms;

    for (size_t i = 0; i < scaling.count; i++)
        is_trial &= scaling.steps[i].speed_up >= SAME_WORK_SPEED_UP;
    const struct group_need *need =
        is_trial ? group_need_of_size(group, &scaling, scaling.pick->size) : NULL;
    return need ? (struct proposal){need, scaling} : for_all;
}

const char *need_request_line(struct rollup *rollup, const struct group_need *need)
{
    const struct changes request = group_need_request(need, rollup->limits);
    const char *line = NULL;

    for (size_t i = 0; i < request.count; i++)
        if (*request.list[i].new.chars)
            line = must(arena_printf(&rollup->arena, "%s%s%s", line ? line : "", line ? " " : "",
                                     request.list[i].new.chars));
    return line;
}

const char *group_request_line(struct rollup *rollup, const struct job_group *group)
{
    return need_request_line(rollup, group_proposal(rollup, group).need);
}

void show_scaling(struct output *out, const struct scaling *scaling)
{
    const char *noun = scaling->is_by_gpus ? "GPU" : "CPU";
    const struct scaling_step *pick = scaling->pick, *end = scaling->steps + scaling->count;
    struct table table =
        TABLE_OF(out, scaling->is_by_gpus ? ">GPUs" : ">CPUs", ">Runs", ">Run time", ">Speed-up",
                 ">Efficiency", scaling->is_by_gpus ? ">GPU-hours" : ">Core-hours");

    table.spare = "Runs,Core-hours,GPU-hours";
    for (const struct scaling_step *step = scaling->steps; step < end; step++) {
        double hours = step->size * step->seconds / 3600;
        TABLE_ADD(&table, format_number(step->size).chars,
                  format_number((double)step->run_count).chars,
                  format_duration(step->seconds).chars, format_text("%.2f", step->speed_up).chars,
                  format_percent(step->efficiency).chars,
                  format_text(hours < 1 ? "%.3f" : "%.1f", hours).chars);
    }
    table_finish(&table);
    output_write(out, TEXT_PARAGRAPH,
                 "If they did the same work, pick %s: the fastest size with a parallel efficiency "
                 "of %s or more.%s",
                 format_count(pick->size, noun).chars, format_percent(WORTHWHILE_EFFICIENCY).chars,
                 pick + 1 == end ? " A larger one may be worth a try." : "");
}
