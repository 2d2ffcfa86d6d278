// SPDX-License-Identifier: GPL-2.0-or-later
// One run as an article of a page.
#include "common/analysis/text/ending.h"
#include "common/analysis/text/gauges.h"
#include "common/analysis/text/notes.h"
#include "common/analysis/text/text.h"
#include "query/output/html.h"
#include "query/output/terminal.h"
#include "query/views/run/charts.h"
#include "query/views/run/run.h"

static void write_headline(const struct run_result *run)
{
    const struct summary *summary = run->summary;

    page_markup("<header class=%s>", summary_is_live(summary)     ? "running"
                                     : summary_succeeded(summary) ? "succeeded"
                                                                  : "failed");
    page_element("span", printable(run->arena, summary->state, SIZE_MAX));
    page_next_line("h1");
    text_headline(stdout, summary, true);
    page_markup("</header>\n");
}

static void write_gauges(const struct summary *summary)
{
    static const char arc[] = "pathLength=100 d=\"M6 50a44 44 0 0 1 88 0\"";
    struct gauge gauges[GAUGES_MAX];

    page_markup("<div class=gauges>\n");
    for (size_t i = 0, count = summary_gauges(summary, gauges); i < count; i++) {
        page_markup("<figure><svg viewBox=\"0 0 100 52\" aria-hidden=true><path %s />"
                    "<path class=filled %s stroke-dasharray=\"%.1f 200\" /></svg>",
                    arc, arc, 100 * fmin(fmax(gauges[i].fraction, 0), 1));
        page_element("strong", format_percent(gauges[i].fraction).chars);
        page_element("figcaption", gauges[i].label);
        page_element("small", gauges[i].detail.chars);
        page_markup("</figure>\n");
    }
    page_markup("</div>\n");
}

static void begin_fold(const char *title)
{
    page_markup("</details><details><summary>%s</summary>\n", title);
}

static void write_tables(const struct run_result *run, unsigned parts, const char *step)
{
    const struct summary *summary = run->summary;
    bool is_small = summary->node_count <= FEW_NODES;

    page_markup("<details open><summary>Job</summary>\n");
    job_facts(run);
    job_attempts(&summary->attempts);
    if (summary->node_count > 1)
        job_nodes(run, false);
    job_gpus(run, parts & PART_BIT(PART_GPUS));
    if (!is_small) {
        begin_fold("All nodes");
        job_nodes(run, true);
    }
    begin_fold("Steps");
    job_steps(run, step);
    if (parts & PART_BIT(PART_TASKS)) {
        begin_fold("Tasks");
        job_tasks(run, step);
    }
    if (parts & PART_BIT(PART_CORES)) {
        begin_fold("Cores");
        job_cores(run);
    }
    if (is_small || parts & PART_BIT(PART_PROCESSES)) {
        begin_fold("Processes");
        job_processes(run, step);
    }
    begin_fold("Counters");
    job_counters(run);
    job_omissions(summary);
    page_markup("</details>\n");
}

void job_page(const struct run_result *run, const struct options *options, const char *step)
{
    result_add_details(run);
    page_markup("<article>\n");
    write_headline(run);
    write_gauges(run->summary);
    page_markup("<section class=caveats>");
    text_caveats(stdout, run->summary, &(struct text_style){.utf8 = true});
    job_remarks(run);
    page_markup("</section>\n<section class=advice>");
    text_advice(stdout, run->summary, &run->advice, true);
    page_markup("</section>\n");
    if (run->summary->node_count > 0)
        charts_write(run, options);
    write_tables(run, options->parts, step);
    page_markup("</article>\n");
}
