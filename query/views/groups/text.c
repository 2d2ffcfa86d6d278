// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "common/analysis/text/notes.h"
#include "common/analysis/text/text.h"
#include "query/base/die.h"
#include "query/output/html.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/groups/rollup.h"

static void print_heading(struct rollup *rollup, const struct job_group *group)
{
    struct arena *arena = &rollup->arena;
    bool is_array = rollup->grouping == BY_ARRAY;
    const char *states = "";

    for (size_t i = 0; i < STATES_MAX && group->states[i].name; i++)
        states =
            must(arena_printf(arena, "%s%s%zu %s", states, i > 0 ? ", " : "",
                              group->states[i].count, format_name(arena, group->states[i].name)));
    page_next_line("h2");
    text_paragraph(stdout, 0, "%s %s%s%s%s of %s, %s: %s.", group->kind,
                   printable(arena, group->name, 2 * (size_t)NAME_CHARACTERS), is_array ? " (" : "",
                   is_array ? printable(arena, group->job_name, NAME_CHARACTERS) : "",
                   is_array ? ")" : "", printable(arena, group->user, NAME_CHARACTERS),
                   format_count((double)group_size(group), is_array ? "task" : "job").chars,
                   states);
    if (group->has_cancelled_rest)
        puts("Further tasks were cancelled before they started.");
    if (group->cpu_measured_seconds > 0)
        text_paragraph(stdout, 0, "CPU efficiency %s: %s of %s used.",
                       format_percent(group->cpu_seconds / group->cpu_measured_seconds).chars,
                       format_duration(group->cpu_seconds).chars,
                       format_duration(group->cpu_measured_seconds).chars);
}

static void print_spread(const struct job_group *group)
{
    struct table table = TABLE_OF("", ">Least", ">Median", ">9 in 10", ">Most");
    double spread[SPREAD_COUNT];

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

static void print_worst(struct arena *arena, const struct job_group *group)
{
    struct table table =
        TABLE_OF("Job", "State", ">Run time", ">CPU eff.", ">Memory peak", "Named as");
    struct worst worst[WORST_MAX];
    size_t count = group_worst(group, worst);

    for (size_t i = 0; i < count; i++) {
        const struct group_member *member = worst[i].member;
        TABLE_ADD(&table, member->job, format_name(arena, member->state),
                  format_duration(member->figures[ELAPSED]).chars,
                  format_percent(member->figures[CPU_EFFICIENCY]).chars,
                  format_size(member->figures[MEMORY_PEAK]).chars, worst[i].why);
    }
    table_finish(&table);
}

// A likely mistake comes before any smaller request.
static void print_notes(struct arena *arena, const struct job_group *group)
{
    const char *notes = "";

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (group->notes[rule] > 0 && rules[rule].verdict != WASTE)
            notes = must(arena_printf(arena, "%s%s%s (%zu)", notes, *notes ? ", " : "",
                                      rule_defaults[rule].name, group->notes[rule]));
    if (*notes)
        text_paragraph(stdout, 0, "Look first at the notes in their own reports: %s.", notes);
}

static void print_request(struct rollup *rollup, const struct job_group *group)
{
    const struct changes request = group_need_request(&group->need, rollup->limits);
    const char *line = group_request_line(rollup, group);
    size_t unfinished = group->need.members - group->need.succeeded;
    bool has_change = false;

    if (!line)
        return;
    for (size_t i = 0; i < request.count; i++)
        has_change |= strcmp(request.list[i].old.chars, request.list[i].new.chars) != 0;
    putchar('\n');
    print_notes(&rollup->arena, group);
    text_paragraph(stdout, 4, "One request that fits them all: %s", line);
    if (has_change && !group->need.requests_differ)
        text_changes(stdout, &request);
    if (unfinished > 0)
        text_paragraph(stdout, 0, "%s %s, and may need more than was seen.",
                       format_count((double)unfinished, "run").chars,
                       group->running > 0 ? "did not finish or still run" : "did not finish");
}

static void print_overview(struct rollup *rollup, struct job_group *const *groups, size_t count)
{
    struct table table = TABLE_OF("Group", ">Jobs", ">CPU eff.", "Request");

    for (size_t i = 0; i < count; i++) {
        const char *line = group_request_line(rollup, groups[i]);
        TABLE_ADD(&table, printable(&rollup->arena, groups[i]->name, NAME_CHARACTERS),
                  format_number((double)group_size(groups[i])).chars,
                  format_percent(groups[i]->cpu_seconds / groups[i]->cpu_measured_seconds).chars,
                  line ? line : "-");
    }
    table_finish(&table);
}

void rollup_text(struct rollup *rollup)
{
    size_t count;
    struct job_group *const *groups = rollup_groups(rollup, &count);

    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n\n" : "", stdout);
        print_heading(rollup, groups[i]);
        if (group_size(groups[i]) > 1)
            print_spread(groups[i]);
        print_worst(&rollup->arena, groups[i]);
        print_request(rollup, groups[i]);
    }
    if (count > 1) {
        putchar('\n');
        print_overview(rollup, groups, count);
    }
}
