// SPDX-License-Identifier: GPL-2.0-or-later
// Groups for people to read, as text or in a page.
#include <string.h>

#include "common/analysis/text/notes.h"
#include "query/base/die.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/groups/rollup.h"

#define TASK_LIST_CHARACTERS 32

// Web servers refuse longer addresses.
#define LINKED_TASKS_BYTES 1000

static struct text waiting_of(const struct job_group *group)
{
    return format_percent(large_waiting_share(group->cpu_waiting_seconds, group->cpu_seconds));
}

static void show_heading(struct output *out, struct rollup *rollup, const struct job_group *group)
{
    struct arena *arena = &rollup->arena;
    bool is_array = rollup->grouping == BY_ARRAY;
    const char *states = "";

    for (size_t i = 0; i < STATES_MAX && group->states[i].name; i++)
        states =
            must(arena_printf(arena, "%s%s%zu %s", states, i > 0 ? ", " : "",
                              group->states[i].count, format_name(arena, group->states[i].name)));
    const char *name = printable(arena, group->name, 2 * (size_t)NAME_CHARACTERS);
    const char *subject = must(
        is_array                               ? arena_printf(arena, "Array %s (%s)", name,
                                                              printable(arena, group->job_name, NAME_CHARACTERS))
        : strcmp(group->kind, PLAIN_KIND) == 0 ? arena_printf(arena, "Jobs named \"%s\"", name)
                                               : arena_printf(arena, "%s %s", group->kind, name));
    output_write(out, TEXT_HEADING, "%s of %s%s%s, %s: %s.", subject,
                 printable(arena, group->user, NAME_CHARACTERS), *group->cluster ? " on " : "",
                 format_name(arena, group->cluster),
                 format_count((double)group_size(group), is_array ? "task" : "job").chars, states);
    if (group->has_cancelled_rest)
        output_write(out, TEXT_LINE, "Further tasks were cancelled before they started.");
    else if ((double)group_size(group) < group->task_count)
        output_write(
            out, TEXT_PARAGRAPH,
            "The array has %.0f tasks. The others have not started, or were not asked for.",
            group->task_count);
    if (group->cpu_measured_seconds > 0)
        output_write(out, TEXT_PARAGRAPH, "CPU efficiency %s: %s of %s used.",
                     format_percent(group->cpu_seconds / group->cpu_measured_seconds).chars,
                     format_duration(group->cpu_seconds).chars,
                     format_duration(group->cpu_measured_seconds).chars);
    if (strcmp(waiting_of(group).chars, "-") != 0)
        output_write(out, TEXT_PARAGRAPH,
                     "Of that, %s was waiting in MPI, OpenMP or a GPU's runtime.",
                     waiting_of(group).chars);
}

static void show_spread(struct output *out, const struct job_group *group)
{
    struct table table = TABLE_OF(out, "", ">Least", ">Median", ">9 in 10", ">Most");
    double spread[SPREAD_COUNT];

    table.spare = "9 in 10,Least";
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        struct text (*format)(double) = figures[figure].format;
        group_spread(group, figure, spread);
        if (!isnan(spread[MOST]))
            TABLE_ADD(&table, figures[figure].label, format(spread[LEAST]).chars,
                      format(spread[MEDIAN]).chars, format(spread[NINTH_DECILE]).chars,
                      format(spread[MOST]).chars);
    }
    table_finish(&table);
}

static void show_worst(struct output *out, struct arena *arena, const struct job_group *group)
{
    struct table table =
        TABLE_OF(out, "Job", "State", ">Run time", ">CPU eff.", ">Memory peak", "Why it is listed");
    struct worst worst[WORST_MAX];
    size_t count = group_worst(group, worst);

    table.spare = "State,Run time";
    for (size_t i = 0; i < count; i++) {
        const struct group_member *member = worst[i].member;
        TABLE_ADD(&table, member->job, format_name(arena, member->state),
                  format_duration(member->figures[ELAPSED]).chars,
                  format_percent(member->figures[CPU_EFFICIENCY]).chars,
                  format_size(member->figures[MEMORY_PEAK]).chars, worst[i].why);
    }
    table_finish(&table);
}

static void offer_options(struct output *out, enum text_kind kind, const char *words,
                          const char *options)
{
    output_write(out, kind, "%s:%s%s", words, output_hint(out, " "), output_hint(out, options));
    output_copyable(out, options);
}

// Such as " --mem=2G", for the tasks that had too little.
static const char *options_to_raise(struct rollup *rollup, const struct group_need *need)
{
    const struct changes changes = group_need_changes(need, rollup->limits);
    const char *options = "";

    for (const struct change *change = changes.list; change < changes.list + changes.count;
         change++)
        if (change_is_real(change) &&
            (option_is_memory(change->option)
                 ? need->failures.lacking_memory > 0
                 : (change->option == OPT_TIME || change->option == OPT_TIME_MIN) &&
                       need->failures.lacking_time > 0))
            options = must(arena_printf(&rollup->arena, "%s %s", options, change->new.chars));
    return options;
}

static void show_failed_tasks(struct output *out, struct rollup *rollup,
                              const struct job_group *group)
{
    struct arena *arena = &rollup->arena;
    const struct failed_tasks failed = group_failed_tasks(arena, group);
    struct table table = TABLE_OF(out, "Failure", ">Tasks", "Which");

    for (const struct task_failure *each = failed.causes; each < failed.causes + failed.count;
         each++) {
        TABLE_ADD(&table, each->cause, format_number((double)each->count).chars,
                  printable(arena, each->tasks, TASK_LIST_CHARACTERS));
        if (strlen(each->tasks) <= LINKED_TASKS_BYTES)
            table_link_job(&table, 2,
                           must(arena_printf(arena, each->count > 1 ? "%s_[%s]" : "%s_%s",
                                             group->name, each->tasks)));
    }
    table_finish(&table);
    if (failed.all)
        offer_options(out, TEXT_LINE, "To run them again, give sbatch",
                      must(arena_printf(arena, "--array=%s%s", failed.all,
                                        options_to_raise(rollup, &group->need))));
}

// They matter more than a smaller request.
void text_group_notes(struct text_writer *out, struct arena *arena, const struct job_group *group)
{
    const char *notes = "";

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (group->notes[rule] > 0 && rules[rule].verdict != WASTE)
            notes = must(arena_printf(arena, "%s%s%s (%s)", notes, *notes ? ", " : "",
                                      rules[rule].title,
                                      format_count((double)group->notes[rule], "run").chars));
    if (*notes)
        text_write(out, TEXT_PARAGRAPH, "Look first at the notes in their own reports: %s.", notes);
}

void text_group_doubts(struct text_writer *out, const struct job_group *group,
                       const struct proposal *proposal)
{
    size_t unfinished = group->need.members - group->need.succeeded;
    size_t running = MIN(group->running, unfinished), failed = unfinished - running;

    if (proposal->scaling.count > 0)
        text_write(out, TEXT_PARAGRAPH,
                   "If the larger runs had more to do, size each input by its own report.");
    if (failed > 0)
        text_write(out, TEXT_PARAGRAPH, "%s did not finish, and may need more than was seen.",
                   format_count((double)failed, "run").chars);
    if (running > 0)
        text_write(out, TEXT_PARAGRAPH, "%s %s still running, and may need more than was seen.",
                   format_count((double)running, "job").chars, running == 1 ? "is" : "are");
}

static void show_request(struct output *out, struct rollup *rollup, const struct job_group *group)
{
    const struct proposal proposal = group_proposal(rollup, group);
    const struct group_need *need = proposal.need;
    const struct changes request = group_need_request(need, rollup->limits);
    const char *line = need_request_line(rollup, need);
    const char *obstacle = group_need_obstacle(need, rollup->limits);
    bool is_pick = proposal.scaling.count > 0;

    if (!line && !obstacle)
        return;
    if (is_pick)
        show_scaling(out, &proposal.scaling);
    output_gap(out);
    text_group_notes(&out->writer, &rollup->arena, group);
    if (obstacle) {
        output_write(out, TEXT_PARAGRAPH, "No request is known to fit them all. %s", obstacle);
        return;
    }
    offer_options(out, TEXT_REQUEST,
                  is_pick ? "A request of that size" : "One request that fits them all", line);
    if (!need->requests_differ) {
        text_changes(&out->writer, &request);
        text_saving(&out->writer, &request, need->seconds / (double)need->members);
    }
    text_cautions(&out->writer, &request);
    text_group_doubts(&out->writer, group, &proposal);
}

static void show_overview(struct output *out, struct rollup *rollup,
                          struct job_group *const *groups, size_t count)
{
    struct table table = TABLE_OF(out, "Group", ">Jobs", ">CPU eff.", "?>Waiting", "Request");

    table.has_requests = true;
    for (size_t i = 0; i < count; i++) {
        const char *line = group_request_line(rollup, groups[i]);
        const char *name = printable(&rollup->arena, groups[i]->name, NAME_CHARACTERS);
        if (*groups[i]->cluster)
            name = must(arena_printf(&rollup->arena, "%s on %s", name,
                                     format_name(&rollup->arena, groups[i]->cluster)));
        TABLE_ADD(&table, name, format_number((double)group_size(groups[i])).chars,
                  format_percent(groups[i]->cpu_seconds / groups[i]->cpu_measured_seconds).chars,
                  waiting_of(groups[i]).chars, line ? line : "-");
        table_link_group(&table, 0, &rollup->arena, i + 1);
    }
    table_finish(&table);
}

void rollup_show(struct output *out, struct rollup *rollup)
{
    size_t count;
    struct job_group *const *groups = rollup_groups(rollup, &count);

    // A page is read from its top, and a terminal shows the end.
    if (count > 1 && out->is_page)
        show_overview(out, rollup, groups, count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            output_gap(out);
            output_gap(out);
        }
        output_begin(out, SECTION_GROUP, NULL);
        show_heading(out, rollup, groups[i]);
        if (group_size(groups[i]) > 1)
            show_spread(out, groups[i]);
        show_worst(out, &rollup->arena, groups[i]);
        if (rollup->grouping == BY_ARRAY)
            show_failed_tasks(out, rollup, groups[i]);
        show_request(out, rollup, groups[i]);
        output_end(out, SECTION_GROUP);
    }
    if (count > 1 && !out->is_page) {
        output_gap(out);
        show_overview(out, rollup, groups, count);
    }
}
