// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/timeline.h"

#include <math.h>
#include <stdlib.h>

// A prolog or a node's boot may delay the first step this long.
#define LAUNCH_MAX_SECONDS 3600

static uint64_t total_cpus(const Record *record)
{
    uint64_t cpus = 0;
    for (size_t i = 0; i < record->n_node_cpus; i++)
        cpus += record->node_cpus[i];
    return cpus;
}

// By time. Within one second, the larger allocation comes first, as a job can only shrink. The
// final record is always last.
static int compare_records(const void *left, const void *right)
{
    const Record *a = *(Record *const *)left, *b = *(Record *const *)right;
    if (a->resizing != b->resizing)
        return COMPARE(b->resizing, a->resizing);
    if (a->end_time != b->end_time)
        return COMPARE(a->end_time, b->end_time);
    return COMPARE(total_cpus(b), total_cpus(a));
}

static void read_reports(const Run *run, struct timeline *timeline)
{
    const Report *with_environment = NULL;

    for (size_t i = 0; i < run->n_reports; i++) {
        const Report *report = run->reports[i];
        double end = to_seconds(report->start_ms + report->end_ms);

        timeline->last_message = fmax(timeline->last_message, end);
        if (report->closing)
            continue;
        timeline->start = fmin(timeline->start, to_seconds(report->start_ms));
        timeline->last_reading = fmax(timeline->last_reading, end);
        timeline->seen_suspended_seconds =
            fmax(timeline->seen_suspended_seconds, to_seconds(report->suspended_ms));
        timeline->is_suspended |= report->is_suspended;
        if (report->has_batch_step)
            timeline->batch = report;
        if (report->environment_record &&
            (!with_environment || report->start_ms < with_environment->start_ms))
            with_environment = report;
    }
    if (timeline->batch && timeline->batch->environment_record)
        with_environment = timeline->batch;
    timeline->described = timeline->environment_record =
        with_environment ? with_environment->environment_record : NULL;
}

static void add_stretch(struct timeline *timeline, const Record *allocation, double end,
                        double suspended_seconds)
{
    double active = end - timeline->end - (suspended_seconds - timeline->suspended_seconds);

    timeline->stretches[timeline->stretch_count++] = (struct stretch){
        .allocation = allocation,
        .end = end,
        .active_seconds = fmax(active, 0),
    };
    timeline->end = end;
    timeline->suspended_seconds = suspended_seconds;
}

// Until the record comes, Slurm's start time may be known from the job's environment.
static bool take_start_from_environment(struct timeline *timeline)
{
    const Record *record = timeline->environment_record;
    double lead =
        record && record->has_start_time ? timeline->start - (double)record->start_time : NAN;

    if (!(lead >= 0 && lead <= LAUNCH_MAX_SECONDS))
        return false;
    timeline->start = (double)record->start_time;
    return true;
}

// The block is written before Slurm ends the job, but knows this span as well as the report does.
static void find_script_span(struct timeline *timeline)
{
    const Report *batch = timeline->batch;

    for (size_t i = 0; batch && timeline->stretch_count == 1 && i < batch->n_steps; i++) {
        const Step *step = batch->steps[i];
        if (step->id != STEP_BATCH || step->lost || (!step->has_end_ms && timeline->final))
            continue;
        double end =
            step->has_end_ms ? to_seconds(batch->start_ms + step->end_ms) : timeline->last_reading;
        double stopped =
            batch->suspended_ms > 0 ? to_seconds(batch->suspended_ms) : timeline->suspended_seconds;
        double seconds = to_4_places(end - to_seconds(batch->start_ms + step->start_ms) - stopped);
        if (seconds > 0) {
            timeline->script_end = end;
            timeline->script_seconds = seconds;
        }
    }
}

int timeline_build(struct arena *arena, const Run *run, struct timeline *timeline)
{
    Record **records = arena_array(arena, run->n_records, sizeof(void *));

    *timeline = (struct timeline){.start = NAN,
                                  .last_reading = NAN,
                                  .last_message = NAN,
                                  .script_end = NAN,
                                  .script_seconds = NAN};
    timeline->stretches = arena_array(arena, run->n_records + 1, sizeof(struct stretch));
    if (!records || !timeline->stretches)
        return -1;
    read_reports(run, timeline);

    for (size_t i = 0; i < run->n_records; i++)
        records[i] = run->records[i];
    qsort(records, run->n_records, sizeof(void *), compare_records);
    if (run->n_records > 0) {
        const Record *last = records[run->n_records - 1];
        timeline->described = last;
        timeline->final = last->resizing ? NULL : last;
        timeline->start = last->has_start_time ? (double)last->start_time : NAN;
        timeline->last_message = fmax(timeline->last_message, (double)last->end_time);
    }

    // Slurm counts whole seconds.
    double read_until = run->n_records == 0 && take_start_from_environment(timeline)
                            ? floor(timeline->last_reading)
                            : timeline->last_reading;

    timeline->end = timeline->start;
    if (isnan(timeline->start))
        return 0;
    for (size_t i = 0; i < run->n_records; i++)
        add_stretch(timeline, records[i], (double)records[i]->end_time,
                    (double)records[i]->suspended_seconds);
    if (!timeline->final) {
        add_stretch(timeline, timeline->described, fmax(read_until, timeline->end),
                    fmax(timeline->suspended_seconds, timeline->seen_suspended_seconds));
        timeline->stretches[timeline->stretch_count - 1].follows_resize = run->n_records > 0;
    }
    find_script_span(timeline);
    return 0;
}
