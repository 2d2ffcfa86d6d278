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

// What to put in the place of the old options. Lines of a script start as they must there.
static void offer_changes(struct output *out, const struct run_result *run)
{
    const struct changes *changes = &run->advice.changes;
    bool are_lines = run->summary->is_batch && changes->are_in_script;
    const char *text = "";

    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++)
        if (change_is_real(change) && *change->new.chars)
            text = must(arena_printf(run->arena, "%s%s%s", text, are_lines ? "\n#SBATCH " : " ",
                                     change->new.chars));
    if (*text)
        output_copyable(out, text + 1);
    text = "";
    for (size_t i = 0; i < run->advice.script_line_count; i++)
        text = must(arena_printf(run->arena, "%s\n%s", text, run->advice.script_lines[i].chars));
    if (*text)
        output_copyable(out, text + 1);
}

static void show_advice(struct output *out, const struct run_result *run)
{
    output_begin(out, SECTION_ADVICE, NULL);
    text_advice(&out->writer, run->summary, &run->advice, !out->is_page);
    offer_changes(out, run);
    if (out->is_page && run->advice.defers_to_array)
        output_write(out, TEXT_PARAGRAPH,
                     "The array's roll-up has one request that fits all of its tasks.");
    output_end(out, SECTION_ADVICE);
}

static void link_to_whole(struct output *out, const char *words, double job)
{
    if (!isnan(job))
        output_job_link(out, format_text("%s %.0f", words, job).chars,
                        format_text("%.0f", job).chars);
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

    result_add_details(run);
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
    output_begin(out, SECTION_RUN, NULL);
    output_begin(out, SECTION_LINKS, NULL);
    if (!isnan(run->summary->array_task_id) && run->summary->array_task_count != 1)
        link_to_whole(out, "Roll-up of array", run->summary->array_job_id);
    if (options->job_count != 1 || options->jobs->id.has_het_job_offset ||
        options->jobs->id.id != run->summary->het_job_id)
        link_to_whole(out, "All parts of job", run->summary->het_job_id);
    output_end(out, SECTION_LINKS);
    show_summary(out, run);
    show_advice(out, run);
    show_charts(out, run, options);
    show_folds(out, run, options->parts, step);
    output_end(out, SECTION_RUN);
}
