// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"

// A node may miss two reports.
#define FRESH_PERIODS 3

#define KNOWN(message, field) ((message)->has_##field ? (double)(message)->field : NAN)

static const struct recent_figures unknown = {NAN, NAN, NAN, NAN, NAN, NAN};

struct adding {
    struct recent_figures sum;
    double read_until;               // by all nodes on which a step runs
    double busy_time, launcher_time; // the latest
    bool has_script, has_launcher, has_gpus;
    bool has_quiet_node; // on which no step is known to run
    bool lacks_idleness;
    size_t job_nodes; // as a node tells, or 0
};

static void add_report(struct adding *adding, const Report *report)
{
    const Recent *recent = report->recent;
    double start = to_seconds(report->start_ms), end = start + to_seconds(report->end_ms);
    struct recent_figures *sum = &adding->sum;

    adding->lacks_idleness |= !recent->has_busy_ms;
    adding->busy_time = fmax(adding->busy_time, start + to_seconds(recent->busy_ms));
    adding->launcher_time = fmax(adding->launcher_time, start + KNOWN(recent, launcher_ms) / 1000);
    adding->job_nodes = MAX(adding->job_nodes, recent->job_nodes);
    if (!recent->has_period_ms)
        return;
    adding->has_script |= report->has_batch_step;
    adding->has_launcher |=
        (double)(report->end_ms - recent->period_ms) < KNOWN(recent, launcher_ms);
    adding->has_gpus |= report->n_gpus > 0;
    adding->read_until = fmin(adding->read_until, end);
    sum->expiry_time =
        fmin(sum->expiry_time, floor(end + FRESH_PERIODS * to_seconds(recent->period_ms)));
    sum->cpu_cores += KNOWN(recent, cpu_cores);
    sum->memory_bytes += KNOWN(recent, memory_bytes);
    sum->gpus_busy += report->n_gpus > 0 ? KNOWN(recent, gpus_busy) : 0;
    sum->gpu_idle_seconds = fmax(sum->gpu_idle_seconds, floor(KNOWN(recent, gpu_idle_ms) / 1000));
}

// Returns false if the node has readings that tell nothing of its last minutes.
static bool add_node(struct adding *adding, const struct node_summary *node)
{
    bool is_live = false;

    for (size_t i = 0; i < node->report_count; i++) {
        const Recent *recent = node->reports[i]->recent;
        if (!recent)
            return false;
        add_report(adding, node->reports[i]);
        is_live |= recent->has_period_ms;
    }
    adding->has_quiet_node |= !is_live;
    return true;
}

void summarize_recent(struct summary *summary)
{
    struct adding adding = {.sum = {.gpu_idle_seconds = NAN, .expiry_time = NAN},
                            .read_until = NAN,
                            .busy_time = NAN,
                            .launcher_time = NAN};
    struct recent_figures *sum = &adding.sum;
    bool is_known = summary_state_is(summary, "RUNNING");

    FOR_EACH_NODE (node, summary)
        is_known = is_known && (node->is_closed || add_node(&adding, node));
    summary->recent = unknown;
    // Without its allocation, it may have nodes that have not been heard of.
    if (!is_known || isnan(adding.read_until) ||
        (isnan(summary->cpus) && adding.job_nodes != summary->node_count))
        return;
    // The first component of a heterogeneous job waits for the others.
    if (summary->het_job_offset == 0) {
        adding.busy_time = fmax(adding.busy_time, adding.launcher_time);
        adding.lacks_idleness |= adding.has_launcher;
    }
    // A node sends nothing between steps, nor if it is cut off. It has no work only if the script
    // has started none there.
    if (adding.has_quiet_node) {
        adding.busy_time = fmax(adding.busy_time, adding.launcher_time);
        if (!adding.has_script || adding.has_launcher)
            sum->cpu_cores = sum->gpus_busy = sum->memory_bytes = NAN;
    }
    sum->idle_seconds = adding.lacks_idleness || isnan(sum->cpu_cores)
                            ? NAN
                            : floor(fmax(adding.read_until - adding.busy_time, 0));
    sum->cpu_cores = to_4_places(sum->cpu_cores);
    sum->gpus_busy = adding.has_gpus ? to_4_places(sum->gpus_busy) : NAN;
    summary->recent = *sum;
}

void recent_expire(struct recent_figures *recent, double now)
{
    if (now > recent->expiry_time)
        *recent = unknown;
}
