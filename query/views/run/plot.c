// SPDX-License-Identifier: GPL-2.0-or-later
// --plot: brings the series of all nodes down to a value for each column of the terminal.

#include "common/analysis/summary/numbers.h"
#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/cli/filters.h"
#include "query/output/terminal.h"
#include "query/output/text_chart.h"
#include "query/views/run/run.h"
#include "query/views/run/trace.h"

// How several nodes or GPUs become one line.
enum blend { SUM, MEAN, FULLEST };

static const struct plot {
    const char *names, *title;
    quantity_t quantity;
    enum blend blend;
    struct text (*format)(double value);
} plots[] = {
    {"cpu", "CPUs busy", METRIC_CPU, SUM, format_number},
    {"memory mem", "Memory", METRIC_MEMORY, FULLEST, format_size},
    {"cache", "Page cache", METRIC_CACHE, SUM, format_size},
    {"read io", "Read each second", METRIC_READ, SUM, format_size},
    {"written io", "Written each second", METRIC_WRITTEN, SUM, format_size},
    {"iowait", "Waiting for I/O", METRIC_IO_STALL, MEAN, format_percent},
    {"processes", "Processes", METRIC_PROCESSES, SUM, format_number},
    {"threads", "Threads", METRIC_THREADS, SUM, format_number},
    {"gpu", "GPUs busy", GPU_BUSY, SUM, format_number},
    {"gpu-memory gpu", "GPU memory", GPU_MEMORY_USED, SUM, format_size},
    {"gpu-power", "GPU power in watts", GPU_WATTS, SUM, format_number},
};

struct drawing {
    const struct run_result *run;
    const struct options *options;
    const struct plot *plot;
    struct chart chart;
    double values[CHART_COLUMNS_MAX], traces;
};

static void add_trace(struct drawing *drawing, const double *trace, double limit)
{
    for (int column = 0; column < drawing->chart.columns; column++)
        drawing->values[column] = add_known(drawing->values[column], trace[column]);
    drawing->traces++;
    drawing->chart.limit += limit;
}

static void add_node(struct drawing *drawing, const struct node_summary *node)
{
    const struct chart *chart = &drawing->chart;
    const struct grid grid = {drawing->run->summary->start_time + chart->from,
                              (chart->to - chart->from) / chart->columns, (size_t)chart->columns};
    const struct gpu_summary *gpus = node->gpus.items;
    quantity_t quantity = drawing->plot->quantity;
    struct arena scratch = {0};

    if (quantity < GPU_BUSY)
        add_trace(drawing, trace_node(&scratch, grid, drawing->run, node, quantity),
                  node_limit(node, quantity));
    for (size_t i = 0; quantity >= GPU_BUSY && i < node->gpus.count; i++)
        add_trace(drawing, trace_gpu(&scratch, grid, &gpus[i], quantity),
                  gpu_limit(&gpus[i], quantity));
    arena_free(&scratch);
}

static const struct node_summary *fullest_node(const struct drawing *drawing)
{
    const struct node_summary *fullest = NULL;
    double most = -1;

    FOR_EACH_NODE (node, drawing->run->summary) {
        double full = isnan(node->memory_efficiency) ? node_total(node, METRIC_MEMORY_PEAK)
                                                     : node->memory_efficiency;
        if (full > most && job_shows_node(drawing->options, node->name)) {
            most = full;
            fullest = node;
        }
    }
    return fullest;
}

static const char *title_of(const struct drawing *drawing, const struct node_summary *only,
                            size_t nodes)
{
    struct arena *arena = drawing->run->arena;
    const char *title = drawing->plot->title;

    if (drawing->run->summary->node_count == 1 || !only)
        return title;
    if (drawing->plot->blend == FULLEST || nodes == 1)
        return must(
            arena_printf(arena, "%s on %s%s", title, printable(arena, only->name, CELL_CHARACTERS),
                         drawing->options->filter.n_nodes == 1 ? "" : ", the fullest node"));
    return must(arena_printf(arena, "%s, %s %zu nodes", title,
                             drawing->plot->blend == SUM ? "summed over" : "on average over",
                             nodes));
}

static void draw(struct drawing *drawing)
{
    const struct plot *plot = drawing->plot;
    const struct node_summary *fullest = fullest_node(drawing);
    size_t nodes = 0;

    for (int column = 0; column < drawing->chart.columns; column++)
        drawing->values[column] = NAN;
    FOR_EACH_NODE (node, drawing->run->summary) {
        if (plot->blend == FULLEST ? !fullest || node != fullest
                                   : !job_shows_node(drawing->options, node->name))
            continue;
        add_node(drawing, node);
        nodes++;
    }
    for (int column = 0; plot->blend == MEAN && column < drawing->chart.columns; column++)
        drawing->values[column] /= drawing->traces;
    drawing->chart.title = title_of(drawing, fullest, nodes);
    drawing->chart.values = drawing->values;
    drawing->chart.format = plot->format;
    chart_draw(&drawing->chart);
}

static bool is_called(const struct plot *plot, const char *name)
{
    return is_one_of(name, plot->names) || is_one_of(name, "all");
}

void job_plot_check(const struct options *options)
{
    for (char **name = options->plots ? split_list(options->arena, options->plots) : NULL;
         name && *name; name++) {
        bool exists = false;
        for (size_t i = 0; i < LENGTH(plots); i++)
            exists |= is_called(&plots[i], *name);
        if (!exists)
            refuse(*name, "is no plot; there are cpu, memory, cache, io, read, written, iowait, "
                          "processes, threads, gpu, gpu-memory, gpu-power and all");
    }
}

void job_plot(const struct run_result *run, const struct options *options)
{
    const struct summary *summary = run->summary;
    struct chart frame = {.columns = chart_columns()};

    if (!job_time_range(run, options, &frame.from, &frame.to))
        return;
    const char *names = options->plots           ? options->plots
                        : summary->gpu_count > 0 ? "cpu,memory,gpu"
                                                 : "cpu,memory";
    for (char **name = split_list(run->arena, names); *name; name++)
        for (const struct plot *plot = plots; plot < plots + LENGTH(plots); plot++)
            if (is_called(plot, *name))
                draw(&(struct drawing){run, options, plot, frame, .traces = 0});
}
