// SPDX-License-Identifier: GPL-2.0-or-later
// The charts of one node.
#include "common/analysis/summary/numbers.h"
#include "common/config/settings.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/charts.h"

// All nodes share these numbers of values, for lines and for maps, so that a page stays a few MB.
#define LINE_VALUES 600000
#define MAP_VALUES 1000000
#define COLUMNS_MIN 16

// Those of the node itself and of its busiest processes, and those of each GPU.
#define LINES(node)                                                                                \
    (13 + (gpus_have(node, GPU_EFFORT + EFFORT_BANDWIDTH) ? CHART_KINDS - NODE_CHARTS : 3) *       \
              (node)->gpus.count)

static size_t columns_for(const struct charting *charting, size_t values, size_t lines)
{
    return MIN(MAX(values / charting->node_count / lines, COLUMNS_MIN),
               2 * (size_t)SERIES_POINTS_MAX);
}

static void chart_metrics(struct charting *charting, const struct node_summary *node,
                          const struct chart_kind *kind)
{
    const struct grid grid = chart_grid(charting, widest_sample(charting, node),
                                        columns_for(charting, LINE_VALUES, LINES(node)));
    json_t *chart =
        chart_begin(charting, kind->title, kind->unit, grid, node_limit(node, kind->quantities[0]));

    for (size_t i = 0; i < LENGTH(kind->quantities); i++)
        chart_add_line(
            chart, kind->names[i],
            trace_node(charting->scratch, grid, charting->run, node, kind->quantities[i]), grid);
    chart_add_marks(charting, chart, &node, 1, kind->quantities[0]);
}

static void chart_cores(struct charting *charting, const struct node_summary *node)
{
    const struct core_summary *cores = node->cores.items;

    if (node->cores.count == 0)
        return;
    const struct grid grid = chart_grid(charting, WIDEST_POINT(cores->series, struct cpu_point),
                                        columns_for(charting, MAP_VALUES, node->cores.count));
    json_t *chart = chart_begin(charting, "Each core", "map", grid, NAN);
    for (size_t i = 0; i < node->cores.count; i++)
        chart_add_line(chart, format_text("CPU %.0f", cores[i].cpu).chars,
                       trace_cpu(charting->scratch, grid, cores[i].series), grid);
}

static void chart_processes(struct charting *charting, const struct node_summary *node)
{
    const struct process_summary *processes = node->processes.items;
    double widest = 0;

    // A point is narrower than its bucket if the process began or ended within that.
    for (Report *const *each = node->reports; each < node->reports + node->report_count; each++)
        for (size_t i = 0; i < (*each)->n_processes; i++)
            if ((*each)->processes[i]->cpu_series)
                widest = fmax(widest, to_seconds((*each)->processes[i]->cpu_series->width_ms));
    if (widest == 0)
        return;
    const struct grid grid =
        chart_grid(charting, widest, columns_for(charting, LINE_VALUES, LINES(node)));
    json_t *chart = chart_begin(charting, "Top processes, in CPUs", "number", grid, NAN);
    for (size_t i = 0; i < node->processes.count; i++)
        if (processes[i].series.count > 0)
            chart_add_line(
                chart,
                must(arena_printf(charting->scratch, "%s (%.0f)",
                                  printable(charting->scratch, processes[i].name, CELL_CHARACTERS),
                                  processes[i].pid)),
                trace_process(charting->scratch, grid, node, &processes[i]), grid);
}

static void chart_gpus(struct charting *charting, const struct node_summary *node,
                       const struct chart_kind *kind)
{
    const struct gpu_summary *gpus = node->gpus.items;
    quantity_t quantity = kind->quantities[0];
    double widest = 0, limit = NAN;

    for (size_t i = 0; i < node->gpus.count; i++) {
        widest = fmax(widest, WIDEST_POINT(gpus[i].series, struct gpu_point));
        limit = fmax(limit, gpu_limit(&gpus[i], quantity));
    }
    if (!gpus_have(node, quantity))
        return;
    const struct grid grid =
        chart_grid(charting, widest, columns_for(charting, LINE_VALUES, LINES(node)));
    json_t *chart = chart_begin(charting, kind->title, kind->unit, grid, limit);
    for (size_t i = 0; i < node->gpus.count; i++)
        chart_add_line(chart, format_text("GPU %.0f", gpus[i].gpu).chars,
                       trace_gpu(charting->scratch, grid, &gpus[i], quantity), grid);
}

void charts_of_node(struct charting *charting, const struct node_summary *node)
{
    chart_metrics(charting, node, &chart_kinds[CHART_CPU]);
    chart_metrics(charting, node, &chart_kinds[CHART_MEMORY]);
    for (size_t kind = NODE_CHARTS; kind < CHART_KINDS; kind++)
        chart_gpus(charting, node, &chart_kinds[kind]);
    chart_cores(charting, node);
    chart_processes(charting, node);
    chart_metrics(charting, node, &chart_kinds[CHART_IO]);
    chart_metrics(charting, node, &chart_kinds[CHART_PROCESSES]);
}
