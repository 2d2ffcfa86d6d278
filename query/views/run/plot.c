// SPDX-License-Identifier: GPL-2.0-or-later
// --plot: brings the series of all nodes down to a value for each column of the terminal.

#include "common/analysis/summary/numbers.h"
#include "common/util/parse.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/failure.h"
#include "query/views/run/parts.h"
#include "query/views/run/selection.h"
#include "query/views/run/trace.h"

// How several nodes or GPUs become one line.
enum blend { SUM, MEAN, FULLEST };

static const struct plot_kind {
    const char *names, *title;
    quantity_t quantity;
    enum blend blend;
    struct text (*format)(double value);
} plot_kinds[] = {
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
    {"gpu-sm", "GPU SM activity", GPU_EFFORT + EFFORT_SM, MEAN, format_percent},
    {"gpu-occupancy", "GPU SM occupancy", GPU_EFFORT + EFFORT_OCCUPANCY, MEAN, format_percent},
    {"gpu-tensor", "GPU tensor cores", GPU_EFFORT + EFFORT_TENSOR, MEAN, format_percent},
    {"gpu-bandwidth", "GPU memory bandwidth", GPU_EFFORT + EFFORT_BANDWIDTH, MEAN, format_percent},
};

struct drawing {
    const struct run_result *run;
    const struct options *options;
    const struct plot_kind *kind;
    struct plot plot;
    double values[PLOT_COLUMNS_MAX], traces;
};

static void add_trace(struct drawing *drawing, const double *trace, double limit)
{
    for (int column = 0; column < drawing->plot.columns; column++)
        drawing->values[column] = add_known(drawing->values[column], trace[column]);
    drawing->traces++;
    drawing->plot.limit += limit;
}

static void add_node(struct drawing *drawing, const struct node_summary *node)
{
    const struct plot *plot = &drawing->plot;
    const struct grid grid = {drawing->run->summary->start_time + plot->from,
                              (plot->to - plot->from) / plot->columns, (size_t)plot->columns};
    struct node_summary copy = *node;
    quantity_t quantity = drawing->kind->quantity;
    struct arena scratch = {0};

    if (quantity < GPU_BUSY)
        add_trace(drawing, trace_node(&scratch, grid, drawing->run, node, quantity),
                  node_limit(node, quantity));
    if (quantity >= GPU_BUSY) {
        must_succeed(summarize_gpu_series(&scratch, &copy));
        FOR_EACH_GPU (gpu, &copy)
            add_trace(drawing, trace_gpu(&scratch, grid, gpu, quantity), gpu_limit(gpu, quantity));
    }
    arena_free(&scratch);
}

static const struct node_summary *fullest_node(const struct drawing *drawing)
{
    const struct node_summary *fullest = NULL;
    const struct node_summary *killed_on = summary_oom_node(drawing->run->summary);
    double most = -1;

    if (killed_on && is_node_selected(drawing->options, killed_on->name))
        return killed_on;
    FOR_EACH_NODE (node, drawing->run->summary) {
        double full = isnan(node->memory_efficiency) ? node_total(node, METRIC_MEMORY_PEAK)
                                                     : node->memory_efficiency;
        if (full > most && is_node_selected(drawing->options, node->name)) {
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
    const char *title = drawing->kind->title;

    if (drawing->run->summary->node_count == 1 || !only)
        return title;
    if (drawing->kind->blend == FULLEST || nodes == 1)
        return must(
            arena_printf(arena, "%s on %s%s", title, printable(arena, only->name, CELL_CHARACTERS),
                         drawing->options->filter.n_nodes == 1 ? "" : ", the fullest node"));
    return must(arena_printf(arena, "%s, %s %zu nodes", title,
                             drawing->kind->blend == SUM ? "summed over" : "on average over",
                             nodes));
}

static void draw(struct output *out, struct drawing *drawing)
{
    const struct plot_kind *kind = drawing->kind;
    const struct node_summary *fullest = fullest_node(drawing);
    struct mark mark = {.time = NAN};
    size_t nodes = 0;

    for (int column = 0; column < drawing->plot.columns; column++)
        drawing->values[column] = NAN;
    FOR_EACH_NODE (node, drawing->run->summary) {
        if (kind->blend == FULLEST ? !fullest || node != fullest
                                   : !is_node_selected(drawing->options, node->name))
            continue;
        add_node(drawing, node);
        chart_mark(drawing->run, node, kind->quantity, &mark);
        nodes++;
    }
    for (int column = 0; kind->blend == MEAN && column < drawing->plot.columns; column++)
        drawing->values[column] /= drawing->traces;
    drawing->plot.limit /= kind->blend == MEAN ? drawing->traces : 1;
    drawing->plot.title = title_of(drawing, fullest, nodes);
    drawing->plot.mark = mark.time - drawing->run->summary->start_time;
    drawing->plot.mark_label = mark.label.chars;
    drawing->plot.values = drawing->values;
    drawing->plot.format = kind->format;
    output_plot(out, &drawing->plot);
}

// "all" leaves out what few GPUs tell, unless these do. `summary` may be NULL.
static bool is_called(const struct plot_kind *kind, const char *name, const struct summary *summary)
{
    bool is_lacking = summary && kind->quantity >= GPU_EFFORT &&
                      isnan(summary->gpu_efforts[kind->quantity - GPU_EFFORT]);

    return is_one_of(name, kind->names) || (is_one_of(name, "all") && !is_lacking);
}

void check_plot_names(const struct options *options)
{
    for (char **name = options->plots ? split_list(options->arena, options->plots) : NULL;
         name && *name; name++) {
        bool exists = false;
        for (size_t i = 0; i < LENGTH(plot_kinds); i++)
            exists |= is_called(&plot_kinds[i], *name, NULL);
        if (!exists)
            refuse(*name, "is no plot; there are cpu, memory, cache, io, read, written, iowait, "
                          "processes, threads, gpu, gpu-memory, gpu-power, gpu-sm, gpu-occupancy, "
                          "gpu-tensor, gpu-bandwidth and all");
    }
}

void show_plots(struct output *out, const struct run_result *run, const struct options *options)
{
    const struct summary *summary = run->summary;
    struct plot frame = {.columns = output_plot_columns()};

    if (!selected_time_range(out, run, options, &frame.from, &frame.to))
        return;
    const char *names = options->plots                            ? options->plots
                        : !isnan(summary->gpu_efforts[EFFORT_SM]) ? "cpu,memory,gpu,gpu-sm"
                        : summary->gpu_count > 0                  ? "cpu,memory,gpu"
                                                                  : "cpu,memory";
    for (char **name = split_list(run->arena, names); *name; name++)
        for (const struct plot_kind *kind = plot_kinds; kind < plot_kinds + LENGTH(plot_kinds);
             kind++)
            if (is_called(kind, *name, summary))
                draw(out, &(struct drawing){run, options, kind, frame, .traces = 0});
}
