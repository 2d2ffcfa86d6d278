// SPDX-License-Identifier: GPL-2.0-or-later
// The sentences that jobeff-query adds to those of the block.
#include "common/analysis/summary/numbers.h"
#include "common/analysis/text/caveats.h"
#include "query/views/run/parts.h"

#define EPILOG_SECONDS 15
#define STALE_SECONDS 90

// The kernel's high-water mark, which includes page cache, is shown if it is this far above the
// peak.
#define CACHE_SHARE 1.1
#define CACHE_MARGIN_BYTES (32.0 * MIB)

// Only for nodes that sent no report at all: a report without readings gives its own reason.
static void explain_silence(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    bool is_any_silent = false;

    FOR_EACH_NODE (node, summary)
        is_any_silent |= node->report_count == 0;
    if (!is_any_silent || !summary->has_record)
        return;
    if (run->now < summary->end_time + EPILOG_SECONDS)
        output_write(out, TEXT_PARAGRAPH,
                     "The job has only just ended, so readings may be on their way.");
    else
        output_write(
            out, TEXT_PARAGRAPH,
            "A node sends nothing if jobeff is not enabled on it, or if it is down or cannot reach "
            "the collector. An admin can tell which%s.",
            output_hint(out, " by running jobeff-query --check there"));
}

// The node that has been silent longest, although a step runs there.
static void show_stale_node(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    const Report *oldest = NULL;

    FOR_EACH_NODE (node, summary) {
        for (size_t i = 0; !node->is_closed && i < node->report_count; i++) {
            const Report *report = node->reports[i];
            if (report->steps_running > 0 &&
                (!oldest || report->start_ms + report->end_ms < oldest->start_ms + oldest->end_ms))
                oldest = report;
        }
    }
    if (!oldest)
        return;
    double read = report_time(oldest, oldest->end_ms);
    if (summary_state_is(summary, "RUNNING") && summary->last_reading_time - read > STALE_SECONDS)
        output_write(out, TEXT_PARAGRAPH, "But the last readings of %s are %s old.",
                     format_name(run->arena, oldest->node),
                     format_duration(floor(run->now - read)).chars);
}

void show_remarks(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double bound = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    double with_cache = values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);

    explain_silence(out, run);
    if (summary_is_live(summary) && !isnan(summary->last_reading_time))
        output_write(
            out, TEXT_LINE, "These figures are %s old.",
            format_count(floor(fmax(run->now - summary->last_reading_time, 0)), "second").chars);
    show_stale_node(out, run);
    if (summary_state_is(summary, "UNKNOWN"))
        output_write(out, TEXT_PARAGRAPH, "Slurm's record of how it ended has not come.");
    if (summary_oom_node(summary))
        return;
    if (summary->memory_peak_is_estimate)
        output_write(out, TEXT_PARAGRAPH,
                     "The memory peak fell between readings: they saw %s, and it was %s at most.",
                     format_size(values_shown(&summary->totals, METRIC_MEMORY)).chars,
                     format_size(bound).chars);
    else if (bound > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        output_write(out, TEXT_PARAGRAPH,
                     "A memory spike between readings cannot be ruled out, up to %s.",
                     format_size(bound).chars);
    if (with_cache > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        output_write(out, TEXT_PARAGRAPH,
                     "With page cache the peak was %s, which seff may show. The kernel frees "
                     "cache when memory is needed.",
                     format_size(with_cache).chars);
}

void show_omissions(struct output *out, const struct summary *summary)
{
    double steps = 0, tasks = 0;
    bool processes_cut = false;

    output_gap(out);
    for (size_t i = 0; i < summary->not_measured_count; i++)
        if (!summary->not_measured[i].is_main)
            text_omission(&out->writer, &summary->not_measured[i]);
    FOR_EACH_NODE (node, summary) {
        steps += node->steps_cut;
        tasks += node->tasks_cut;
        processes_cut |= node->processes_cut;
    }
    if (steps + tasks > 0)
        output_write(out, TEXT_OMISSION,
                     "In the totals, but not listed: %.0f steps and %.0f tasks.", steps, tasks);
    if (processes_cut)
        output_write(out, TEXT_OMISSION,
                     "In the totals, but not listed: all but the busiest and largest processes.");
}

void show_attempts(struct output *out, const struct attempts *attempts)
{
    if (attempts->later == 0 || attempts->earlier > 0)
        return;
    output_gap(out);
    output_write(out, TEXT_PARAGRAPH,
                 "All %zu attempts: %s elapsed, CPU time %s, CPU efficiency %s.",
                 attempts->later + 1, format_duration(attempts->elapsed_seconds).chars,
                 format_duration(attempts->cpu_seconds).chars,
                 format_percent(attempts->cpu_efficiency).chars);
}
