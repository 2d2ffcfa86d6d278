// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/run/failure.h"

#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/text/signals.h"
#include "query/base/die.h"

static bool ran_script(const struct node_summary *node)
{
    for (size_t i = 0; i < node->report_count; i++)
        if (node->reports[i]->has_batch_step)
            return true;
    return false;
}

struct marks node_marks(const struct run_result *run, const struct node_summary *node)
{
    const struct summary *summary = run->summary;
    const struct failed_step *step = &summary->failed_step;
    double last_second = fmax(summary->end_time, summary->last_reading_time) - 1;
    struct marks marks = {{{node->first_oom_time, .label = {"OOM kill"}}, {.time = NAN}}};

    if (!summary_step_failed_by_itself(summary)) {
        if (ran_script(node) && signal_is_crash(ending_signal(summary->exit_code, summary->signal)))
            marks.of[MARK_FAILURE] = (struct mark){summary->end_time, .label = {"crash"}};
    } else if (step->node && strcmp(step->node, node->name) == 0) {
        marks.of[MARK_FAILURE] =
            (struct mark){step->time, .label = format_text("step %s failed", step->step)};
    }
    for (struct mark *mark = marks.of; mark < marks.of + MARK_COUNT; mark++) {
        mark->offset = fmin(fmax(mark->time - summary->start_time, 0),
                            round(summary->elapsed_seconds + summary->suspended_seconds));
        if (!isnan(mark->time))
            mark->time = fmax(fmin(mark->time, last_second), summary->start_time);
    }
    return marks;
}

void chart_mark(const struct run_result *run, const struct node_summary *node, quantity_t quantity,
                struct mark *mark)
{
    const struct marks marks = node_marks(run, node);
    // A kill is seen only at the next reading, and so after the failure that it causes.
    const struct mark *own = &marks.of[isnan(marks.of[MARK_KILL].time) ? MARK_FAILURE : MARK_KILL];

    if (quantity == METRIC_CPU && !isnan(marks.of[MARK_FAILURE].time))
        own = &marks.of[MARK_FAILURE];
    if ((quantity == METRIC_CPU || quantity == METRIC_MEMORY) && !isnan(own->time) &&
        !(mark->time <= own->time))
        *mark = *own;
}

struct marks series_marks(const struct run_result *run, const struct node_summary *node)
{
    struct marks marks = node_marks(run, node);

    for (size_t i = 0; i < MARK_COUNT; i++) {
        // The reading that saw a kill closes the row in which it came.
        double time = i == MARK_KILL ? node->first_oom_time - 1 : marks.of[i].time;
        struct sample_cursor cursor = {0};
        marks.of[i].time = NAN;
        for (const Sample *row;
             !isnan(time) && (row = result_next_sample(run, node->name, &cursor));)
            if (isnan(marks.of[i].time) || (double)row->time <= time)
                marks.of[i].time = (double)row->time;
    }
    return marks;
}

const char *series_event(struct arena *arena, const struct marks *marks, const Sample *row)
{
    const char *text = NULL;

    for (const struct mark *mark = marks->of; mark < marks->of + MARK_COUNT; mark++)
        if (mark->time == (double)row->time)
            text = must(arena_printf(arena, "%s%s%s", text ? text : "", text ? ", " : "",
                                     mark->label.chars));
    return text;
}
