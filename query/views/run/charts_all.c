// SPDX-License-Identifier: GPL-2.0-or-later
// The charts of all nodes together: a line for each node or GPU, or their range if there are many.
#include "common/analysis/summary/numbers.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/charts.h"

#define COLUMNS_MAX 720
#define MAP_COLUMNS 120
#define CHARTS_OF_NODES 5 // beside those of GPUs, and the maps

// One chart, to which the nodes are added one by one.
struct gathering {
    const char *title, *unit;
    quantity_t quantity;
    struct grid grid;
    size_t count;
    double limit; // drawn only if all have the same
    struct line {
        const char *name;
        const double *values;
    } first[FEW_NODES];
    double *sum, *known, *most, *least;
};

static double *columns_of(struct arena *arena, struct grid grid, double value)
{
    double *columns = must(arena_array(arena, grid.columns, sizeof *columns));

    for (size_t column = 0; column < grid.columns; column++)
        columns[column] = value;
    return columns;
}

static struct gathering gathering_begin(const struct charting *charting, const char *title,
                                        const char *unit, quantity_t quantity, struct grid grid)
{
    struct arena *arena = charting->scratch;

    return (struct gathering){title,
                              unit,
                              quantity,
                              grid,
                              .sum = columns_of(arena, grid, NAN),
                              .known = columns_of(arena, grid, 0),
                              .most = columns_of(arena, grid, NAN),
                              .least = columns_of(arena, grid, NAN)};
}

static void add_line(struct gathering *chart, struct line line, double limit)
{
    chart->limit = chart->count == 0 || limit == chart->limit ? limit : NAN;
    if (chart->count < FEW_NODES)
        chart->first[chart->count] = line;
    chart->count++;
    for (size_t column = 0; column < chart->grid.columns; column++) {
        double value = line.values[column];
        chart->most[column] = fmax(chart->most[column], value);
        chart->least[column] = fmin(chart->least[column], value);
        chart->sum[column] = add_known(chart->sum[column], value);
        chart->known[column] += !isnan(value);
    }
}

static void add_node(const struct charting *charting, struct gathering *chart,
                     const struct node_summary *node, struct arena *scratch)
{
    // The first lines are kept, in case they stay few.
    struct arena *arena = chart->count < FEW_NODES ? charting->scratch : scratch;
    const char *name = printable(arena, node->name, SIZE_MAX);
    quantity_t quantity = chart->quantity;

    if (quantity < GPU_BUSY) {
        add_line(chart,
                 (struct line){name, trace_node(arena, chart->grid, charting->run, node, quantity)},
                 node_limit(node, quantity));
    } else if (gpus_have(node, quantity)) {
        FOR_EACH_GPU (gpu, node)
            add_line(chart,
                     (struct line){must(arena_printf(arena, "%s GPU %.0f", name, gpu->gpu)),
                                   trace_gpu(arena, chart->grid, gpu, quantity)},
                     gpu_limit(gpu, quantity));
    }
}

static void gathering_end(struct charting *charting, struct gathering *gathered)
{
    const struct grid grid = gathered->grid;

    if (gathered->count == 0)
        return;
    json_t *chart = chart_begin(charting, gathered->title, gathered->unit, grid, gathered->limit);
    for (size_t i = 0; gathered->count <= FEW_NODES && i < gathered->count; i++)
        chart_add_line(chart, gathered->first[i].name, gathered->first[i].values, grid);
    if (gathered->count > FEW_NODES) {
        double *mean = gathered->sum;
        for (size_t column = 0; column < grid.columns; column++)
            mean[column] /= gathered->known[column];
        chart_add_line(chart, "mean", mean, grid);
        chart_add_line(chart, "most", gathered->most, grid);
        chart_add_line(chart, "least", gathered->least, grid);
    }
    chart_add_marks(charting, chart, charting->nodes, charting->node_count, gathered->quantity);
}

// Each map has a row for each node, with the share of its limit.
static void chart_maps(struct charting *charting, struct grid grid)
{
    static const quantity_t quantities[] = {METRIC_CPU, METRIC_MEMORY};
    json_t *maps[LENGTH(quantities)];

    maps[0] = chart_begin(charting, "Each node's CPUs", "map", grid, NAN);
    maps[1] = chart_begin(charting, "Each node's memory", "map", grid, NAN);
    for (size_t i = 0; i < charting->node_count; i++) {
        const struct node_summary *node = charting->nodes[i];
        struct arena scratch = {0};
        for (size_t map = 0; map < LENGTH(maps); map++) {
            double *shares = trace_node(&scratch, grid, charting->run, node, quantities[map]);
            for (size_t column = 0; column < grid.columns; column++)
                shares[column] /= node_limit(node, quantities[map]);
            chart_add_line(maps[map], printable(&scratch, node->name, SIZE_MAX), shares, grid);
        }
        arena_free(&scratch);
    }
}

static struct node_summary with_gpu_series(struct arena *arena, const struct node_summary *node)
{
    struct node_summary copy = *node;

    must_succeed(summarize_gpu_series(arena, &copy));
    return copy;
}

void charts_of_all(struct charting *charting)
{
    struct gathering charts[CHARTS_OF_NODES + CHART_KINDS - NODE_CHARTS];
    struct arena scratch = {0};
    double widest = 0, widest_of_gpus = 0;
    size_t count = 0;

    for (size_t i = 0; i < charting->node_count; i++) {
        const struct node_summary node = with_gpu_series(&scratch, charting->nodes[i]);
        widest = fmax(widest, widest_sample(charting, &node));
        FOR_EACH_GPU (gpu, &node)
            widest_of_gpus = fmax(widest_of_gpus, WIDEST_POINT(gpu->series, struct gpu_point));
        arena_free(&scratch);
    }

    const struct grid grid = chart_grid(charting, widest, COLUMNS_MAX);
    charts[count++] = gathering_begin(charting, "CPUs busy on a node", "number", METRIC_CPU, grid);
    charts[count++] = gathering_begin(charting, "Memory on a node", "bytes", METRIC_MEMORY, grid);
    for (const struct chart_kind *kind = &chart_kinds[NODE_CHARTS];
         widest_of_gpus > 0 && kind < chart_kinds + CHART_KINDS; kind++)
        charts[count++] = gathering_begin(charting, kind->title, kind->unit, kind->quantities[0],
                                          chart_grid(charting, widest_of_gpus, COLUMNS_MAX));
    charts[count++] = gathering_begin(charting, "Read on a node", "rate", METRIC_READ, grid);
    charts[count++] = gathering_begin(charting, "Written on a node", "rate", METRIC_WRITTEN, grid);
    charts[count++] =
        gathering_begin(charting, "Processes on a node", "number", METRIC_PROCESSES, grid);

    for (size_t i = 0; i < charting->node_count; i++) {
        const struct node_summary node = with_gpu_series(&scratch, charting->nodes[i]);
        for (size_t chart = 0; chart < count; chart++)
            add_node(charting, &charts[chart], &node, &scratch);
        arena_free(&scratch);
    }
    for (size_t chart = 0; chart < count; chart++) {
        gathering_end(charting, &charts[chart]);
        if (charts[chart].quantity == METRIC_MEMORY && charting->node_count > FEW_NODES)
            chart_maps(charting, chart_grid(charting, widest, MAP_COLUMNS));
    }
}
