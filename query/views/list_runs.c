// SPDX-License-Identifier: GPL-2.0-or-later
// A run's line in the page of a list: its figures, how it ended, and its worst note.
#include "common/analysis/advice/rules.h"
#include "common/analysis/text/signals.h"
#include "common/util/parse.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/views/list_page.h"
#include "query/views/titles.h"

static enum rule rule_named(const char *name)
{
    enum rule rule = 0;

    while (rule < RULE_COUNT && strcmp(rule_defaults[rule].name, name) != 0)
        rule++;
    return rule;
}

static enum tone tone_of(const char *state)
{
    if (is_one_of(state, "COMPLETED"))
        return TONE_GOOD;
    if (is_one_of(state, "RUNNING SUSPENDED COMPLETING"))
        return TONE_RUNNING;
    return is_one_of(state, "CANCELLED REQUEUED PREEMPTED UNKNOWN") ? TONE_WARNING : TONE_BAD;
}

struct glance glance_at(struct arena *arena, const char *state, const char *notes,
                        const struct cell *extras)
{
    const char *problem = extras[PROBLEM].text;
    double exit_code = extras[EXIT_CODE].number, signal = extras[SIGNAL].number;
    struct glance glance = {state ? state : "UNKNOWN", .attempt = extras[ATTEMPT].number,
                            .note = RULE_COUNT};
    bool ran_out_of_time = is_one_of(glance.state, "TIMEOUT");

    glance.ran_out_of_memory =
        is_one_of(glance.state, "OUT_OF_MEMORY") || (problem && strcmp(problem, "OOM kill") == 0);
    for (char **name = notes && *notes ? split_list(arena, notes) : NULL; name && *name; name++) {
        enum rule rule = rule_named(*name);
        bool is_cause = state && (rule == RULE_TIME_LIMIT_REACHED || rule == RULE_OUT_OF_MEMORY);
        ran_out_of_time |= rule == RULE_TIME_LIMIT_REACHED;
        if (rule == RULE_COUNT || is_cause)
            continue;
        if (glance.note_count++ == 0)
            glance.note = rule;
        glance.titles = with_rule_title(arena, glance.titles, rule);
    }
    if (glance.ran_out_of_memory)
        glance.cause = "out of memory";
    else if (ran_out_of_time)
        glance.cause = "out of time";
    else if (problem)
        glance.cause = format_name(arena, problem);
    else if (is_one_of(glance.state, "FAILED") && exit_code + signal > 0)
        glance.cause = must(arena_strdup(arena, format_status(exit_code, signal).chars));
    glance.tone = glance.cause ? TONE_BAD : tone_of(glance.state);
    return glance;
}

static struct page_cell note_cell(struct arena *arena, const struct glance *glance)
{
    if (glance->note == RULE_COUNT)
        return (struct page_cell){"", .order = NAN};
    return (struct page_cell){
        rules[glance->note].title,
        glance->note_count > 1 ? must(arena_printf(arena, "and %zu more", glance->note_count - 1))
                               : NULL,
        .hint = glance->note_count > 1 ? glance->titles : NULL, .order = RULE_COUNT - glance->note,
        .tone = rules[glance->note].verdict == WASTE ? TONE_PLAIN : TONE_WARNING};
}

struct page_cell run_cell(struct arena *arena, const struct column *column, struct cell cell,
                          const struct glance *glance)
{
    struct page_cell shown = {column_text(arena, column, cell),
                              .order = column->style >= AS_DATE ? cell.number : NAN,
                              .is_date = column->style == AS_DATE};

    if (column_is(column, "notes"))
        return note_cell(arena, glance);
    if (column_is(column, "state"))
        return (struct page_cell){shown.text, glance->cause, .order = glance->tone,
                                  .tone = glance->tone, .is_badge = true};
    if ((column_is(column, "job") || column_is(column, "job_id")) &&
        (cell.text || !isnan(cell.number)))
        shown.link = shown.text;
    if (column_is(column, "job") && glance->attempt > 1)
        shown.detail = must(arena_printf(arena, "attempt %.0f", glance->attempt));
    // The sum over several nodes, or a peak between readings, would pass for a good figure.
    if (column_is(column, "memory_efficiency") && glance->ran_out_of_memory)
        return (struct page_cell){"OOM kill", .order = INFINITY, .tone = TONE_BAD};
    return shown;
}
