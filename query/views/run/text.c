// SPDX-License-Identifier: GPL-2.0-or-later
// The default view: how it ended, what it used, what to change, and then the facts.

#include "common/analysis/text/text.h"
#include "common/analysis/text/notes.h"
#include "query/output/terminal.h"
#include "query/views/run/run.h"

#define EPILOG_SECONDS 15

// The kernel's mark is worth a line once it is this much above the peak.
#define CACHE_SHARE 1.1
#define CACHE_MARGIN_BYTES (32.0 * MIB)

// A node that has said why it has no readings is not silent.
static void explain_silence(const struct run_result *run)
{
    const struct summary *summary = run->summary;
    bool is_any_silent = false;

    FOR_EACH_NODE (node, summary)
        is_any_silent |= node->report_count == 0;
    if (!is_any_silent || !summary->has_record)
        return;
    if (run->now < summary->end_time + EPILOG_SECONDS)
        text_paragraph(stdout, 0, "The job has only just ended, so readings may be on their way.");
    else
        text_paragraph(
            stdout, 0,
            "A node sends nothing if jobeff is not enabled on it, or if it is down or cannot reach "
            "the collector. An admin can tell which by running jobeff-query --check there.");
}

void job_remarks(const struct run_result *run)
{
    const struct summary *summary = run->summary;
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double bound = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    double with_cache = values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);

    explain_silence(run);
    if (summary_is_live(summary) && !isnan(summary->last_reading_time))
        printf("These figures are %s old.\n",
               format_count(floor(fmax(run->now - summary->last_reading_time, 0)), "second").chars);
    if (summary_state_is(summary, "UNKNOWN"))
        text_paragraph(stdout, 0, "Slurm's record of how it ended has not come.");
    if (summary_oom_node(summary))
        return;
    if (summary->memory_peak_is_estimate)
        text_paragraph(stdout, 0,
                       "The memory peak fell between readings: they saw %s, and it was %s at most.",
                       format_size(values_shown(&summary->totals, METRIC_MEMORY)).chars,
                       format_size(bound).chars);
    else if (bound > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        text_paragraph(stdout, 0, "A memory spike between readings cannot be ruled out, up to %s.",
                       format_size(bound).chars);
    if (with_cache > peak * CACHE_SHARE + CACHE_MARGIN_BYTES)
        text_paragraph(stdout, 0,
                       "With page cache the peak was %s, which seff may show. The kernel frees "
                       "cache when memory is needed.",
                       format_size(with_cache).chars);
}

void job_omissions(const struct summary *summary)
{
    double steps = 0, tasks = 0;
    bool processes_cut = false;

    putchar('\n');
    for (size_t i = 0; i < summary->not_measured_count; i++)
        if (!summary->not_measured[i].is_main)
            text_omission(stdout, &summary->not_measured[i]);
    FOR_EACH_NODE (node, summary) {
        steps += node->steps_cut;
        tasks += node->tasks_cut;
        processes_cut |= node->processes_cut;
    }
    if (steps + tasks > 0)
        text_paragraph(stdout, 2, "In the totals, but not listed: %.0f steps and %.0f tasks.",
                       steps, tasks);
    if (processes_cut)
        text_paragraph(stdout, 2,
                       "In the totals, but not listed: all but the busiest and largest processes.");
}

void job_attempts(const struct attempts *attempts)
{
    if (attempts->later == 0 || attempts->earlier > 0)
        return;
    putchar('\n');
    text_paragraph(stdout, 0, "All %zu attempts: %s elapsed, CPU time %s, CPU efficiency %s.",
                   attempts->later + 1, format_duration(attempts->elapsed_seconds).chars,
                   format_duration(attempts->cpu_seconds).chars,
                   format_percent(attempts->cpu_efficiency).chars);
}

static void print_details(const struct run_result *run, unsigned parts, const char *step)
{
    result_add_details(run);
    if (parts & PART_BIT(PART_STEPS))
        job_steps(run, step);
    if (parts & PART_BIT(PART_TASKS))
        job_tasks(run, step);
    if (parts & PART_BIT(PART_CORES))
        job_cores(run);
    if (parts & PART_BIT(PART_PROCESSES))
        job_processes(run, step);
    if (parts & PART_BIT(PART_COUNTERS))
        job_counters(run);
}

void job_report(const struct run_result *run, const struct options *options, const char *step)
{
    const unsigned details = PART_BIT(PART_STEPS) | PART_BIT(PART_TASKS) | PART_BIT(PART_CORES) |
                             PART_BIT(PART_PROCESSES) | PART_BIT(PART_COUNTERS);
    const struct summary *summary = run->summary;
    bool is_like_top = options->watch_ms > 0 && summary_is_live(summary);
    unsigned parts = is_like_top && !options->parts ? PART_BIT(PART_PROCESSES) : options->parts;

    text_summary(stdout, summary, &(struct text_style){.utf8 = terminal.utf8});
    job_remarks(run);
    if (parts & PART_BIT(PART_PLOT)) {
        job_plot(run, options);
    } else {
        text_advice(stdout, summary, &run->advice, true);
        if (!is_like_top)
            job_facts(run);
    }
    if (parts & PART_BIT(PART_NODES) || (summary->node_count > 1 && !(parts & PART_BIT(PART_PLOT))))
        job_nodes(run, parts & PART_BIT(PART_NODES));
    if (parts & PART_BIT(PART_GPUS) || !(parts & PART_BIT(PART_PLOT)))
        job_gpus(run, parts & PART_BIT(PART_GPUS));
    if (parts & details)
        print_details(run, parts, step);
    if (parts & PART_BIT(PART_SERIES))
        job_series(run, options);
    if (options->parts & details)
        job_omissions(summary);
    job_attempts(&summary->attempts);
}
