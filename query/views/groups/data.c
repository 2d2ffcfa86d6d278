// SPDX-License-Identifier: GPL-2.0-or-later
// Groups as JSON and CSV.
#include "query/base/die.h"
#include "query/output/csv.h"
#include "query/views/groups/rollup.h"

static const char *const spread_names[SPREAD_COUNT] = {"min", "median", "p90", "max"};

static json_t *spread_object(const struct job_group *group, enum figure figure)
{
    json_t *object = json_object();
    double spread[SPREAD_COUNT];

    group_spread(group, figure, spread);
    for (size_t i = 0; i < SPREAD_COUNT; i++)
        put(object, spread_names[i], real_or_null(spread[i]));
    return object;
}

static json_t *worst_array(const struct job_group *group)
{
    json_t *array = json_array();
    struct worst worst[WORST_MAX];
    size_t count = group_worst(group, worst);

    for (size_t i = 0; i < count; i++) {
        json_t *member = json_object();
        put(member, "job", json_string(worst[i].member->job));
        put(member, "why", json_string(worst[i].why));
        push(array, member);
    }
    return array;
}

static json_t *scaling_array(const struct scaling *scaling)
{
    json_t *array = json_array();

    for (size_t i = 0; i < scaling->count; i++) {
        const struct scaling_step *step = &scaling->steps[i];
        push(array, must(json_pack("{sI sf sf sf sb}", scaling->is_by_gpus ? "gpus" : "cpus",
                                   (json_int_t)step->size, "elapsed_seconds", step->seconds,
                                   "speed_up", step->speed_up, "efficiency", step->efficiency,
                                   "is_pick", step == scaling->pick)));
    }
    return array;
}

static void put_failed_tasks(struct arena *arena, const struct job_group *group, json_t *object)
{
    const struct failed_tasks failed = group_failed_tasks(arena, group);
    json_t *array = json_array();

    for (size_t i = 0; i < failed.count; i++)
        push(array,
             must(json_pack("{ss sI ss}", "cause", failed.causes[i].cause, "count",
                            (json_int_t)failed.causes[i].count, "tasks", failed.causes[i].tasks)));
    put(object, "failures", array);
    put(object, "failed_tasks", text_or_null(failed.all));
}

// Where the request is smaller than the largest that a member had.
static json_t *lowered_array(const struct rollup *rollup, const struct job_group *group,
                             const struct group_need *need)
{
    const struct size *held = &group->need.held, size = group_need_size(need, rollup->limits);
    const struct {
        const char *name;
        bool is_lower;
    } resources[] = {
        {"cores", size.tasks * size.cpus_per_task < group->need.most_cpus},
        {"gpus", size.gpus_per_node * size.nodes < held->gpus_per_node * held->nodes},
        {"memory", size.memory_per_node * size.nodes < held->memory_per_node * held->nodes},
        {"time", size.seconds < held->seconds}};
    json_t *array = json_array();

    for (size_t i = 0; !group_need_obstacle(need, rollup->limits) && i < LENGTH(resources); i++)
        if (resources[i].is_lower)
            push(array, json_string(resources[i].name));
    return array;
}

struct sentences {
    struct text_writer writer; // first, so that a pointer to it points to the whole
    json_t *array;
};

static void keep_sentence(struct text_writer *writer, enum text_kind kind, const char *text)
{
    (void)kind;
    push(((struct sentences *)writer)->array, json_string(text));
}

static json_t *doubts_array(struct rollup *rollup, const struct job_group *group,
                            const struct proposal *proposal)
{
    struct sentences sentences = {{.write = keep_sentence}, json_array()};

    text_group_notes(&sentences.writer, &rollup->arena, group);
    text_group_doubts(&sentences.writer, group, proposal);
    return sentences.array;
}

static json_t *group_object(struct rollup *rollup, const struct job_group *group)
{
    const struct proposal proposal = group_proposal(rollup, group);
    struct changes request = group_need_request(proposal.need, rollup->limits);
    json_t *object = json_object(), *states = json_object(), *notes = json_object();

    for (size_t i = 0; i < STATES_MAX && group->states[i].name; i++)
        put(states, group->states[i].name, json_integer((json_int_t)group->states[i].count));
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (group->notes[rule] > 0)
            put(notes, rule_defaults[rule].name, json_integer((json_int_t)group->notes[rule]));
    for (size_t i = 0; proposal.need->requests_differ && i < request.count; i++)
        request.list[i].old = (struct text){""};
    put(object, "kind", json_string(group->kind));
    put(object, "name", json_string(group->name));
    put(object, "user", text_or_null(group->user));
    if (*group->cluster)
        put(object, "cluster", json_string(group->cluster));
    put(object, "count", json_integer((json_int_t)group_size(group)));
    put(object, "states", states);
    put(object, "more_never_started", json_boolean(group->has_cancelled_rest));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        put(object, figures[figure].field, spread_object(group, figure));
    put(object, "cpu_waiting_seconds", real_or_null(group->cpu_waiting_seconds));
    put(object, "worst", worst_array(group));
    put(object, "notes", notes);
    put(object, "request", changes_array(&request));
    put(object, "lowers", lowered_array(rollup, group, proposal.need));
    put(object, "doubts", doubts_array(rollup, group, &proposal));
    put(object, "cautions", texts_array(request.cautions, request.caution_count));
    put(object, "saving",
        saving_object(&request, proposal.need->seconds / (double)proposal.need->members));
    put(object, "scaling", scaling_array(&proposal.scaling));
    if (rollup->grouping == BY_ARRAY)
        put_failed_tasks(&rollup->arena, group, object);
    return object;
}

json_t *rollup_json(struct rollup *rollup)
{
    json_t *array = json_array();
    size_t count;
    struct job_group *const *groups = rollup_groups(rollup, &count);

    for (size_t i = 0; i < count; i++)
        push(array, group_object(rollup, groups[i]));
    return array;
}

// With NULL for the group, the header.
static void print_row(struct rollup *rollup, const struct job_group *group)
{
    double spread[SPREAD_COUNT] = {0};

    csv_text(group ? group->kind : "kind");
    csv_text(group ? group->name : "name");
    csv_text(group ? group->user : "user");
    csv_text(group ? format_text("%zu", group_size(group)).chars : "count");
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (group)
            group_spread(group, figure, spread);
        for (size_t i = 0; i < SPREAD_COUNT; i++) {
            const struct text name = format_text("%s_%s", figures[figure].field, spread_names[i]);
            csv_field(&(struct field){
                .type = FIELD_REAL, .text = group ? NULL : name.chars, .number = spread[i]});
        }
    }
    const char *line = group ? group_request_line(rollup, group) : NULL;
    // With the command in front, a spreadsheet does not take the options for a formula.
    csv_text(!group ? "request" : line ? arena_printf(&rollup->arena, "sbatch %s", line) : NULL);
    csv_end_row();
}

void rollup_csv(struct rollup *rollup, bool with_header)
{
    size_t count;
    struct job_group *const *groups = rollup_groups(rollup, &count);

    if (with_header)
        print_row(rollup, NULL);
    for (size_t i = 0; i < count; i++)
        print_row(rollup, groups[i]);
}
