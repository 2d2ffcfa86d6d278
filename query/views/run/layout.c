// SPDX-License-Identifier: GPL-2.0-or-later
// Which parts of a run are shown, and in what order.
#include "common/analysis/text/caveats.h"
#include "common/analysis/text/ending.h"
#include "common/analysis/text/notes.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/parts.h"

#define DETAIL_PARTS                                                                               \
    (PART_BIT(PART_STEPS) | PART_BIT(PART_TASKS) | PART_BIT(PART_CORES) |                          \
     PART_BIT(PART_PROCESSES) | PART_BIT(PART_PROGRAMS) | PART_BIT(PART_COUNTERS))

static void show_summary(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    enum outcome outcome = summary_is_live(summary)     ? OUTCOME_RUNNING
                           : summary_succeeded(summary) ? OUTCOME_SUCCEEDED
                                                        : OUTCOME_FAILED;
    struct gauge gauges[GAUGES_MAX];

    output_headline(out, must((void *)summary_headline(run->arena, summary, terminal.utf8)),
                    printable(run->arena, summary->state, SIZE_MAX), outcome);
    output_gauges(out, gauges, summary_gauges(summary, gauges));
    output_begin(out, SECTION_CAVEATS, NULL);
    text_caveats(&out->writer, summary, NULL);
    show_remarks(out, run);
    output_end(out, SECTION_CAVEATS);
}

static void show_advice(struct output *out, const struct run_result *run)
{
    output_begin(out, SECTION_ADVICE, NULL);
    text_advice(&out->writer, run->summary, &run->advice, true);
    output_end(out, SECTION_ADVICE);
}

static void show_details(struct output *out, const struct run_result *run, unsigned parts,
                         const char *step)
{
    result_add_details(run);
    if (parts & PART_BIT(PART_STEPS))
        show_steps(out, run, step);
    if (parts & PART_BIT(PART_TASKS))
        show_tasks(out, run, step);
    if (parts & PART_BIT(PART_CORES))
        show_cores(out, run);
    if (parts & PART_BIT(PART_PROCESSES))
        show_processes(out, run, step);
    if (parts & PART_BIT(PART_PROGRAMS))
        show_programs(out, run, true);
    if (parts & PART_BIT(PART_COUNTERS))
        show_counters(out, run);
}

void run_show_brief(struct output *out, const struct run_result *run, const struct options *options,
                    const char *step)
{
    const struct summary *summary = run->summary;
    bool is_like_top = options->watch_ms > 0 && summary_is_live(summary);
    unsigned parts = is_like_top && !options->parts ? PART_BIT(PART_PROCESSES) : options->parts;

    show_summary(out, run);
    if (parts & PART_BIT(PART_PLOT)) {
        show_plots(out, run, options);
    } else {
        show_advice(out, run);
        if (!is_like_top) {
            show_facts(out, run);
            show_environment(out, run, parts & PART_BIT(PART_PROGRAMS));
        }
    }
    if (parts & PART_BIT(PART_NODES) || (summary->node_count > 1 && !(parts & PART_BIT(PART_PLOT))))
        show_nodes(out, run, parts & PART_BIT(PART_NODES));
    if (parts & PART_BIT(PART_GPUS) || !(parts & PART_BIT(PART_PLOT)))
        show_gpus(out, run, parts & PART_BIT(PART_GPUS));
    if (parts & DETAIL_PARTS)
        show_details(out, run, parts, step);
    if (parts & PART_BIT(PART_SERIES))
        show_series(out, run, options);
    if (options->parts & DETAIL_PARTS)
        show_omissions(out, summary);
    show_attempts(out, &summary->attempts);
}

static void next_fold(struct output *out, const char *title)
{
    output_end(out, SECTION_FOLD);
    output_begin(out, SECTION_FOLD, title);
}

static void show_folds(struct output *out, const struct run_result *run, unsigned parts,
                       const char *step)
{
    const struct summary *summary = run->summary;
    bool is_small = summary->node_count <= FEW_NODES;

    output_begin(out, SECTION_OPEN_FOLD, "Job");
    show_facts(out, run);
    show_environment(out, run, true);
    show_attempts(out, &summary->attempts);
    if (summary->node_count > 1)
        show_nodes(out, run, false);
    show_gpus(out, run, parts & PART_BIT(PART_GPUS));
    if (!is_small) {
        next_fold(out, "All nodes");
        show_nodes(out, run, true);
    }
    next_fold(out, "Programs");
    show_programs(out, run, is_small || parts & PART_BIT(PART_PROGRAMS));
    next_fold(out, "Steps");
    show_steps(out, run, step);
    if (parts & PART_BIT(PART_TASKS)) {
        next_fold(out, "Tasks");
        show_tasks(out, run, step);
    }
    if (parts & PART_BIT(PART_CORES)) {
        next_fold(out, "Cores");
        show_cores(out, run);
    }
    if (is_small || parts & PART_BIT(PART_PROCESSES)) {
        next_fold(out, "Processes");
        show_processes(out, run, step);
    }
    next_fold(out, "Counters");
    show_counters(out, run);
    show_omissions(out, summary);
    output_end(out, SECTION_FOLD);
}

void run_show_full(struct output *out, const struct run_result *run, const struct options *options,
                   const char *step)
{
    result_add_details(run);
    output_begin(out, SECTION_RUN, NULL);
    show_summary(out, run);
    show_advice(out, run);
    if (run->summary->node_count > 0)
        show_charts(out, run, options);
    show_folds(out, run, options->parts, step);
    output_end(out, SECTION_RUN);
}
