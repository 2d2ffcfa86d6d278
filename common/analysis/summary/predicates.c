// SPDX-License-Identifier: GPL-2.0-or-later
// Questions about a finished summary that more than one view asks.
#include <math.h>
#include <signal.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"

#define BOUND_SHARE 1.05

// The kernel charges in batches, so its mark can stay a little under the limit.
#define LIMIT_SHARE 0.85

bool summary_state_is(const struct summary *summary, const char *state)
{
    return strcmp(summary->state, state) == 0;
}

bool summary_is_live(const struct summary *summary)
{
    return summary_state_is(summary, "RUNNING") || summary_state_is(summary, "SUSPENDED");
}

bool summary_succeeded(const struct summary *summary)
{
    // Slurm's record follows the script's end, unless Slurm was the one to end it.
    bool has_ended =
        summary->has_record ? summary_state_is(summary, "COMPLETED") : !summary_is_live(summary);
    return has_ended && summary->exit_code == 0 && summary->signal == 0 &&
           !summary->failed_step.step && !summary_oom_node(summary);
}

bool summary_has_error(const struct summary *summary)
{
    return summary_state_is(summary, "FAILED") ||
           (summary_state_is(summary, "COMPLETED") && summary->failed_step.step);
}

bool summary_was_ended_by_slurm(const struct summary *summary)
{
    return summary->has_record && !summary_state_is(summary, "COMPLETED") &&
           !summary_state_is(summary, "FAILED") && !summary_state_is(summary, "OUT_OF_MEMORY");
}

bool summary_step_failed_by_itself(const struct summary *summary)
{
    const struct failed_step *step = &summary->failed_step;

    return step->step &&
           !(summary_was_ended_by_slurm(summary) && step->time >= summary->end_time - 1) &&
           !(summary_oom_node(summary) && ending_signal(step->exit_code, step->signal) == SIGKILL);
}

// NAN in the lead makes this true.
static bool may_have_been_warned(const struct summary *summary)
{
    return summary->request.wants_warning &&
           !(summary->elapsed_seconds < summary->time_limit_seconds -
                                            summary->request.warning_seconds -
                                            WARNING_EARLY_SECONDS);
}

static bool is_ending_by(double exit_code, double signal, uint32_t wanted)
{
    return wanted > 0 && (signal == wanted || exit_code == SHELL_SIGNAL_BASE + wanted);
}

bool summary_died_of_warning(const struct summary *summary)
{
    uint32_t warning = summary->request.warning_signal;

    return may_have_been_warned(summary) && summary->time_limit_seconds > 0 &&
           (is_ending_by(summary->exit_code, summary->signal, warning) ||
            is_ending_by(summary->failed_step.exit_code, summary->failed_step.signal, warning));
}

bool summary_ran_out_of_time(const struct summary *summary)
{
    return summary_state_is(summary, "TIMEOUT") || summary_died_of_warning(summary);
}

bool summary_saves_checkpoints(const struct summary *summary)
{
    // Nextflow gives every job a --signal, only to clean up.
    bool is_nextflows = summary->name && strncmp(summary->name, "nf-", 3) == 0;

    return summary->attempt > 1 || summary->attempts.later > 0 ||
           (may_have_been_warned(summary) && !summary_died_of_warning(summary) && !is_nextflows);
}

bool summary_is_gpu_work(const struct summary *summary)
{
    FOR_EACH_NODE (node, summary)
        FOR_EACH_GPU (gpu, node)
            if (!(gpu->utilization < GPU_WORK_SHARE) ||
                (gpu->utilization_is_estimate && gpu_may_be_needed(gpu)))
                return true;
    return false;
}

// The kernel's high-water mark includes page cache, so an estimate at its bound may be far too
// high.
bool summary_peak_is_bound(const struct summary *summary)
{
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);

    return summary->memory_peak_is_estimate &&
           peak * BOUND_SHARE >= values_shown(&summary->totals, METRIC_MEMORY_BOUND) &&
           peak * BOUND_SHARE < values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);
}

const struct node_summary *summary_oom_node(const struct summary *summary)
{
    const struct node_summary *first = NULL;

    FOR_EACH_NODE (node, summary)
        if (node_total(node, METRIC_OOM_KILLS) > 0 &&
            (!first || node->first_oom_time < first->first_oom_time))
            first = node;
    return first;
}

bool node_reached_memory_limit(const struct node_summary *node)
{
    double mark = node_total(node, METRIC_MEMORY_WITH_CACHE);
    return !isnan(node->memory_allocated_bytes) &&
           !(mark < LIMIT_SHARE * node->memory_allocated_bytes);
}

double summary_threads_per_core(const struct summary *summary)
{
    double threads = 1;

    FOR_EACH_NODE (node, summary)
        threads = fmax(threads, floor(node->cpus / node->core_count));
    return threads;
}
