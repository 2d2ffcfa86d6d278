// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/failed_step.h"

#include <signal.h>

#include "common/analysis/summary/numbers.h"
#include "common/metrics/step_ids.h"
#include "common/util/utf8.h"
#include "common/wire/values.h"

// A step with less than this share of the job's CPU time was not its work.
#define SIDELINE_SHARE 0.15

#define SAME_MOMENT_SECONDS 2

static bool has_bad_status(const Step *step)
{
    return !step_label(step->id) && step->wait_status != 0;
}

static double end_of(const Report *report, const Step *step)
{
    return to_seconds(report->start_ms + (step->has_end_ms ? step->end_ms : report->end_ms));
}

// NAN if there was no script, or it has not ended.
static double script_end(const Run *run)
{
    for (size_t r = 0; r < run->n_reports; r++) {
        const Report *report = run->reports[r];
        for (size_t i = 0; i < report->n_steps; i++)
            if (report->steps[i]->id == STEP_BATCH && report->steps[i]->has_end_ms)
                return end_of(report, report->steps[i]);
    }
    return NAN;
}

// These are the signals with which Slurm ends what a job left running, such as a monitor.
static bool was_terminated(const Step *step)
{
    int status = step->wait_status;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;

    return signal == SIGTERM || signal == SIGKILL;
}

static double cpu_of(const Values *totals)
{
    const struct values values = values_decode(totals);

    return values_shown(&values, METRIC_CPU);
}

// A script may end its own monitor. `known` remembers the answer for the step's other nodes.
struct sideline {
    const Step *step;
    bool is_one;
};

static bool is_sideline(const Run *run, const Step *step, struct sideline *known)
{
    double own = 0, all = 0;

    if (known->step && known->step->id == step->id)
        return known->is_one;
    for (size_t r = 0; r < run->n_reports; r++) {
        const Report *report = run->reports[r];
        all += report->closing ? 0 : cpu_of(report->totals);
        for (size_t i = 0; i < report->n_steps; i++)
            own += report->steps[i]->id == step->id ? cpu_of(report->steps[i]->totals) : 0;
    }
    *known = (struct sideline){step, own < SIDELINE_SHARE * all};
    return known->is_one;
}

// Its other tasks may have hung on for long.
static double failure_time(const Report *report, const Step *step)
{
    return step->has_failed_ms ? to_seconds(report->start_ms + step->failed_ms)
                               : end_of(report, step);
}

// A crash makes other tasks exit with an error, and that makes Slurm kill the rest.
static int blame_of(const Step *step)
{
    return was_terminated(step) ? 0 : WIFSIGNALED(step->wait_status) ? 2 : 1;
}

// Of the nodes on which the step failed at about the same moment, takes the one most to blame.
static void choose_node(const Run *run, const Step **found, struct failed_step *first)
{
    size_t equals = 0;

    for (size_t r = 0; r < run->n_reports; r++) {
        const Report *report = run->reports[r];
        for (size_t i = 0; i < report->n_steps; i++) {
            const Step *step = report->steps[i];
            if (step->id != (*found)->id || !has_bad_status(step) ||
                blame_of(step) < blame_of(*found) ||
                failure_time(report, step) > first->time + SAME_MOMENT_SECONDS)
                continue;
            if (blame_of(step) > blame_of(*found)) {
                *found = step;
                first->node = report->node;
                equals = 0;
            }
            equals++;
        }
    }
    first->is_node_sure = equals == 1;
}

int failed_step_find(struct arena *arena, const Run *run, double end_time,
                     struct failed_step *first)
{
    double job_end = script_end(run);
    const Step *found = NULL;
    struct sideline sideline = {NULL, false};

    *first = (struct failed_step){.exit_code = NAN, .signal = NAN, .time = NAN};
    job_end = isnan(job_end) ? end_time : job_end;
    for (size_t r = 0; r < run->n_reports; r++) {
        const Report *report = run->reports[r];
        for (size_t i = 0; i < report->n_steps; i++) {
            const Step *step = report->steps[i];
            if (!has_bad_status(step) ||
                (was_terminated(step) &&
                 (end_of(report, step) >= job_end || is_sideline(run, step, &sideline))))
                continue;
            first->is_one_of_several |= found && found->id != step->id;
            if (!found || failure_time(report, step) < first->time) {
                found = step;
                first->time = failure_time(report, step);
                first->node = report->node;
            }
        }
    }
    if (!found)
        return 0;
    choose_node(run, &found, first);
    split_wait_status(&found->wait_status, &first->exit_code, &first->signal);
    first->node = utf8_repair(arena, first->node);
    first->time = floor(first->time);
    first->program = utf8_repair(arena, found->program);
    first->step = arena_printf(arena, "%u", found->id);
    return first->step ? 0 : -1;
}

void report_keep_failed_steps(Report *report)
{
    size_t kept = 0;

    for (size_t i = 0; i < report->n_steps; i++) {
        Step *step = report->steps[i];
        step->n_tasks = 0;
        if (step->id == STEP_BATCH || has_bad_status(step))
            report->steps[kept++] = step;
    }
    report->n_steps = kept;
}
