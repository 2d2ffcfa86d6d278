// SPDX-License-Identifier: GPL-2.0-or-later
// The charts of all nodes together: a line for each node or GPU, or their range if there are many.
#include "common/analysis/summary/numbers.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/charts.h"

#define COLUMNS_MAX 720
#define MAP_COLUMNS 120

struct line {
    const char *name;
    const double *values;
    double limit;
};

static void add_range(struct charting *charting, json_t *chart, const struct line *lines,
                      size_t count, struct grid grid)
{
    double *most = must(arena_array(charting->scratch, grid.columns, 3 * sizeof *most));
    double *mean = most + grid.columns, *least = mean + grid.columns;

    for (size_t column = 0; column < grid.columns; column++) {
        double known = 0;
        most[column] = mean[column] = least[column] = NAN;
        for (size_t i = 0; i < count; i++) {
            double value = lines[i].values[column];
            most[column] = fmax(most[column], value);
            least[column] = fmin(least[column], value);
            mean[column] = add_known(mean[column], value);
            known += !isnan(value);
        }
        mean[column] /= known;
    }
    chart_add_line(chart, "mean", mean, grid);
    chart_add_line(chart, "most", most, grid);
    chart_add_line(chart, "least", least, grid);
}

static void add_lines(const struct charting *charting, const struct node_summary *node,
                      quantity_t quantity, struct grid grid, struct buffer *lines)
{
    struct arena *scratch = charting->scratch;
    const struct gpu_summary *gpus = node->gpus.items;
    const char *name = printable(scratch, node->name, SIZE_MAX);

    if (quantity < GPU_BUSY) {
        const struct line line = {name, trace_node(scratch, grid, charting->run, node, quantity),
                                  node_limit(node, quantity)};
        MUST_APPEND(lines, line);
    }
    for (size_t i = 0; quantity >= GPU_BUSY && i < node->gpus.count && gpus_have(node, quantity);
         i++) {
        const struct line line = {must(arena_printf(scratch, "%s GPU %.0f", name, gpus[i].gpu)),
                                  trace_gpu(scratch, grid, &gpus[i], quantity),
                                  gpu_limit(&gpus[i], quantity)};
        MUST_APPEND(lines, line);
    }
}

static void chart_quantity(struct charting *charting, const char *title, const char *unit,
                           quantity_t quantity, struct grid grid)
{
    struct buffer gathered = {0};

    for (size_t i = 0; i < charting->node_count; i++)
        add_lines(charting, charting->nodes[i], quantity, grid, &gathered);
    const struct line *lines = (const struct line *)gathered.bytes;
    size_t count = gathered.size / sizeof *lines;
    if (count == 0)
        return;

    // A limit is drawn only if all have the same.
    double limit = lines->limit;
    for (size_t i = 0; i < count; i++)
        limit = lines[i].limit == limit ? limit : NAN;
    json_t *chart = chart_begin(charting, title, unit, grid, limit);
    for (size_t i = 0; count <= FEW_NODES && i < count; i++)
        chart_add_line(chart, lines[i].name, lines[i].values, grid);
    if (count > FEW_NODES)
        add_range(charting, chart, lines, count, grid);
    chart_add_marks(charting, chart, charting->nodes, charting->node_count, quantity);
    buffer_free(&gathered);
}

static void chart_map(struct charting *charting, const char *title, quantity_t quantity,
                      struct grid grid)
{
    json_t *chart = chart_begin(charting, title, "map", grid, NAN);

    for (size_t i = 0; i < charting->node_count; i++) {
        const struct node_summary *node = charting->nodes[i];
        double *shares = trace_node(charting->scratch, grid, charting->run, node, quantity);
        for (size_t column = 0; column < grid.columns; column++)
            shares[column] /= node_limit(node, quantity);
        chart_add_line(chart, printable(charting->scratch, node->name, SIZE_MAX), shares, grid);
    }
}

void charts_of_all(struct charting *charting)
{
    double widest = 0, widest_of_gpus = 0;

    for (size_t i = 0; i < charting->node_count; i++) {
        const struct node_summary *node = charting->nodes[i];
        const struct gpu_summary *gpus = node->gpus.items;
        widest = fmax(widest, widest_sample(charting, node));
        for (size_t j = 0; j < node->gpus.count; j++)
            widest_of_gpus = fmax(widest_of_gpus, WIDEST_POINT(gpus[j].series, struct gpu_point));
    }
    const struct grid grid = chart_grid(charting, widest, COLUMNS_MAX);
    chart_quantity(charting, "CPUs busy on a node", "number", METRIC_CPU, grid);
    chart_quantity(charting, "Memory on a node", "bytes", METRIC_MEMORY, grid);
    if (charting->node_count > FEW_NODES) {
        chart_map(charting, "Each node's CPUs", METRIC_CPU,
                  chart_grid(charting, widest, MAP_COLUMNS));
        chart_map(charting, "Each node's memory", METRIC_MEMORY,
                  chart_grid(charting, widest, MAP_COLUMNS));
    }
    for (const struct chart_kind *kind = &chart_kinds[NODE_CHARTS];
         widest_of_gpus > 0 && kind < chart_kinds + CHART_KINDS; kind++)
        chart_quantity(charting, kind->title, kind->unit, kind->quantities[0],
                       chart_grid(charting, widest_of_gpus, COLUMNS_MAX));
    chart_quantity(charting, "Read on a node", "rate", METRIC_READ, grid);
    chart_quantity(charting, "Written on a node", "rate", METRIC_WRITTEN, grid);
    chart_quantity(charting, "Processes on a node", "number", METRIC_PROCESSES, grid);
}
