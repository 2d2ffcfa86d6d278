// SPDX-License-Identifier: GPL-2.0-or-later
// Sorts runs into groups as they arrive.
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/text/ending.h"
#include "query/base/die.h"
#include "query/views/groups/rollup.h"

#define SIZES_MAX 32

static struct job_group key_of(enum grouping grouping, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    struct job_group key = {.kind = PLAIN_KIND,
                            .name = summary->name ? summary->name : "",
                            .uid = summary->uid,
                            .cluster = summary->is_among_clusters ? summary->cluster : ""};

    if (grouping == ALL_AS_ONE)
        return (struct job_group){PLAIN_KIND, .name = "", .cluster = ""};
    if (grouping == BY_ARRAY) {
        key.kind = "Array";
        key.name = must(arena_printf(run->arena, "%.0f", summary->array_job_id));
    } else if (grouping == BY_WORKFLOW) {
        const struct job_family family = job_family_of(summary->name, summary->comment);
        key.kind = family.kind;
        key.name = must(arena_printf(run->arena, "%.*s", (int)family.length, family.name));
    }
    // Each component of a heterogeneous job has a request of its own.
    if (summary->het_job_offset > 0)
        key.name = must(arena_printf(run->arena, "%s+%.0f", key.name, summary->het_job_offset));
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    const struct job_group *a = left, *b = right;
    int order = strcmp(a->kind, b->kind) ? strcmp(a->kind, b->kind) : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->cluster, b->cluster);
    return order              ? order
           : a->uid != b->uid ? COMPARE(a->uid, b->uid)
                              : COMPARE(a->generation, b->generation);
}

static const char *keep(struct rollup *rollup, const char *text)
{
    return text ? must(arena_strdup(&rollup->arena, text)) : NULL;
}

static struct job_group *find_group(struct rollup *rollup, const struct run_result *run)
{
    struct job_group key = key_of(rollup->grouping, run);

    // An array's tasks are submitted together. A requeue submits one again.
    key.submit_time = rollup->grouping == BY_ARRAY && run->summary->attempt == 1
                          ? run->summary->submit_time
                          : NAN;
    for (struct job_group *const *match; (match = tfind(&key, &rollup->index, compare_keys));
         key.generation++) {
        if (!islessgreater((*match)->submit_time, key.submit_time)) {
            (*match)->submit_time = fmin((*match)->submit_time, key.submit_time);
            return *match;
        }
    }
    struct job_group *group = must(arena_array(&rollup->arena, 1, sizeof *group));
    *group = key;
    group->cpu_waiting_seconds = NAN;
    group->name = keep(rollup, key.name);
    group->cluster = keep(rollup, key.cluster);
    group->user = keep(rollup, run->summary->user);
    group->job_name = keep(rollup, run->summary->name);
    must(tsearch(group, &rollup->index, compare_keys));
    must_succeed(buffer_append(&rollup->groups, &group, sizeof(void *)));
    return group;
}

// Returns the group's own copy of the name.
static const char *count_state(struct rollup *rollup, struct job_group *group, const char *state)
{
    size_t i = 0;

    while (i < STATES_MAX - 1 && group->states[i].name && strcmp(group->states[i].name, state) != 0)
        i++;
    if (group->states[i].count++ == 0)
        group->states[i].name = keep(rollup, state);
    return group->states[i].name;
}

static int trouble_of(const struct summary *summary)
{
    if (summary_oom_node(summary))
        return 3;
    if (summary_state_is(summary, "TIMEOUT"))
        return 2;
    return summary_has_error(summary) || summary_state_is(summary, "NODE_FAIL");
}

static void add_to_size(const struct rollup *rollup, struct job_group *group,
                        const struct run_result *run)
{
    const struct summary *summary = run->summary;
    const struct sized_need new = {summary->cpus, .gpus = fmax(summary->gpu_count, 0)};
    size_t count = group->sizes.size / sizeof new, place = 0;

    for (const struct sized_need *sizes = (const struct sized_need *)group->sizes.bytes;
         place < count && !(sizes[place].cpus == new.cpus &&sizes[place].gpus == new.gpus);)
        place++;
    // A workflow's retries and an array's tasks are no trials.
    if (strcmp(group->kind, PLAIN_KIND) != 0 || place == SIZES_MAX || isnan(new.cpus))
        return;
    if (place == count)
        MUST_APPEND(&group->sizes, new);
    group_need_add(&((struct sized_need *)group->sizes.bytes)[place].need, run->arena, summary,
                   &run->advice, rollup->limits);
}

void rollup_add(void *context, const struct run_result *run)
{
    struct rollup *rollup = context;
    const struct summary *summary = run->summary;
    struct job_group *group = find_group(rollup, run);

    rollup->runs++;
    group_need_add(&group->need, run->arena, summary, &run->advice, rollup->limits);
    add_to_size(rollup, group, run);
    if (!isnan(summary->cpu_efficiency)) {
        group->cpu_seconds += values_shown(&summary->totals, METRIC_CPU);
        group->cpu_measured_seconds += summary->cpu_measured_seconds;
        group->cpu_waiting_seconds =
            add_known(group->cpu_waiting_seconds, summary->sampling.waiting_seconds);
        group->cpu_unused_seconds += fmax(summary->cpu_unused_seconds, 0);
    }
    bool is_rest = !isnan(summary->array_job_id) && isnan(summary->array_task_id);
    group->has_cancelled_rest |= is_rest;
    if (rollup->grouping == BY_ARRAY)
        group->task_count = fmax(group->task_count, summary->array_task_count);
    if (summary->attempts.later > 0 || is_rest)
        return;

    const struct group_member member = {
        .job = keep(rollup, format_job_id(summary).chars),
        .state = count_state(rollup, group, summary->state),
        .figures = {[ELAPSED] = summary->elapsed_seconds,
                    [CPU_EFFICIENCY] = summary->cpu_efficiency,
                    [PEAK_CORES] = summary->cpu_peak_cores,
                    [MEMORY_PEAK] = values_shown(&summary->totals, METRIC_MEMORY_PEAK),
                    [MEMORY_EFFICIENCY] = summary->memory_efficiency,
                    [GPU_UTILIZATION] = summary->gpu_utilization},
        .trouble = trouble_of(summary),
        .cause = *summary_cause(summary).chars ? keep(rollup, summary_cause(summary).chars) : NULL,
        .task_id = summary->array_task_id,
        .cpus = summary->cpus,
        .gpus = fmax(summary->gpu_count, 0),
        .has_succeeded = summary_succeeded(summary) && summary->attempt == 1 && !summary->resized,
    };
    MUST_APPEND(&group->members, member);
    group->running += summary_is_live(summary);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        group->notes[rule] += (run->advice.fired & RULE_BIT(rule)) != 0;
}

static int most_unused_first(const void *left, const void *right)
{
    const struct job_group *a = *(struct job_group *const *)left,
                           *b = *(struct job_group *const *)right;
    int order = COMPARE(b->cpu_unused_seconds, a->cpu_unused_seconds);
    return order ? order : compare_keys(a, b);
}

struct job_group *const *rollup_groups(struct rollup *rollup, size_t *count)
{
    *count = rollup->groups.size / sizeof(void *);
    if (*count > 0)
        qsort(rollup->groups.bytes, *count, sizeof(void *), most_unused_first);
    return (struct job_group *const *)rollup->groups.bytes;
}

bool rollup_lacks_tasks(struct rollup *rollup)
{
    size_t count;
    struct job_group *const *groups = rollup_groups(rollup, &count);

    for (size_t i = 0; i < count; i++)
        if (!groups[i]->has_cancelled_rest && (double)group_size(groups[i]) < groups[i]->task_count)
            return true;
    return false;
}

static void free_group(void *group)
{
    buffer_free(&((struct job_group *)group)->members);
    buffer_free(&((struct job_group *)group)->sizes);
}

void rollup_free(struct rollup *rollup)
{
    tdestroy(rollup->index, free_group);
    buffer_free(&rollup->groups);
    arena_free(&rollup->arena);
    *rollup = (struct rollup){.limits = rollup->limits, .grouping = rollup->grouping};
}
