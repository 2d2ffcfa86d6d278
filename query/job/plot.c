// SPDX-License-Identifier: GPL-2.0-or-later
// --plot: brings the series of all nodes down to a value for each column of the terminal.
#include <string.h>

#include "common/parse.h"
#include "query/filters.h"
#include "query/job/chart.h"
#include "query/job/job.h"
#include "query/leave.h"
#include "query/terminal.h"

// How several nodes or GPUs become one line.
enum blend { SUM, MEAN, FULLEST };

enum { GPU_BUSY = METRIC_COUNT, GPU_MEMORY_USED, GPU_WATTS };

static const struct plot {
    const char *names, *title;
    int source; // a metric, or one of the above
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

// The columns of one node or GPU.
struct trace {
    double sums[CHART_COLUMNS_MAX], seconds[CHART_COLUMNS_MAX];
};

struct drawing {
    const struct found_run *run;
    const struct options *options;
    const struct plot *plot;
    struct chart chart;
    double values[CHART_COLUMNS_MAX], traces;
};

// A column shows a level's highest, so that no peak is lost, and a rate's average.
static bool is_level(const struct plot *plot)
{
    return plot->source == GPU_MEMORY_USED ||
           (plot->source < METRIC_COUNT && metrics[plot->source].kind != COUNTER);
}

static void trace_bucket(const struct drawing *drawing, struct trace *trace, double time,
                         double seconds, double value)
{
    const struct chart *chart = &drawing->chart;
    double width = (chart->to - chart->from) / chart->columns;
    double from = (time - drawing->run->summary->start_time - chart->from) / width;
    // Times are whole seconds, so a first bucket may seem to end short of the next.
    double to = from + ceil(seconds) / width;

    for (int column = (int)fmin(fmax(from, 0), chart->columns);
         !isnan(value) && column < chart->columns && column < to; column++) {
        double overlap = fmin(to, column + 1) - fmax(from, column);
        trace->sums[column] = is_level(drawing->plot) ? fmax(trace->sums[column], value)
                                                      : trace->sums[column] + value * overlap;
        trace->seconds[column] += overlap;
    }
}

static void add_trace(struct drawing *drawing, const struct trace *trace, double limit)
{
    for (int column = 0; column < drawing->chart.columns; column++)
        if (trace->seconds[column] > 0)
            drawing->values[column] =
                fmax(drawing->values[column], 0) +
                trace->sums[column] / (is_level(drawing->plot) ? 1 : trace->seconds[column]);
    drawing->traces++;
    drawing->chart.limit += limit;
}

static void trace_node(struct drawing *drawing, const struct node_summary *node)
{
    enum metric metric = (enum metric)drawing->plot->source;
    struct sample_cursor cursor = {0};
    struct trace trace = {0};

    for (const Sample *sample; (sample = found_next_sample(drawing->run, node->name, &cursor));)
        trace_bucket(drawing, &trace, (double)sample->time, sample->seconds,
                     sample_value(sample, metric));
    add_trace(drawing, &trace,
              metric == METRIC_CPU      ? node->cpus
              : metric == METRIC_MEMORY ? node->memory_allocated_bytes
                                        : NAN);
}

static void trace_gpus(struct drawing *drawing, const struct node_summary *node)
{
    const struct gpu_summary *gpus = node->gpus.items;
    int source = drawing->plot->source;

    for (const struct gpu_summary *gpu = gpus; gpu < gpus + node->gpus.count; gpu++) {
        const struct gpu_point *points = gpu->series.items;
        struct trace trace = {0};
        for (const struct gpu_point *point = points; point < points + gpu->series.count; point++)
            trace_bucket(drawing, &trace, point->time, point->seconds,
                         source == GPU_BUSY    ? point->utilization
                         : source == GPU_WATTS ? point->power_watts
                                               : point->memory_bytes);
        add_trace(drawing, &trace,
                  source == GPU_BUSY    ? 1
                  : source == GPU_WATTS ? NAN
                                        : gpu->memory_total_bytes);
    }
}

static const struct node_summary *fullest_node(const struct drawing *drawing)
{
    const struct node_summary *fullest = NULL;
    double most = -1;

    FOR_EACH_NODE (node, drawing->run->summary) {
        double full = isnan(node->memory_efficiency)
                          ? values_shown(&node->totals, METRIC_MEMORY_PEAK)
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
        (plot->source < METRIC_COUNT ? trace_node : trace_gpus)(drawing, node);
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

void job_plot(const struct found_run *run, const struct options *options)
{
    const struct summary *summary = run->summary;
    double length = fmax(summary->end_time, summary->last_reading_time) - summary->start_time;
    const struct chart frame = {.columns = chart_columns(),
                                .from = fmax(options->from, 0),
                                .to = fmin(options->to, fmax(length, 1))};

    if (isnan(length) || frame.from >= frame.to) {
        printf("\nThere is nothing to plot%s.\n",
               isnan(length) ? "" : ": --from is past the job's last reading");
        return;
    }
    const char *names = options->plots           ? options->plots
                        : summary->gpu_count > 0 ? "cpu,memory,gpu"
                                                 : "cpu,memory";
    for (char **name = split_list(run->arena, names); *name; name++)
        for (const struct plot *plot = plots; plot < plots + LENGTH(plots); plot++)
            if (is_called(plot, *name))
                draw(&(struct drawing){run, options, plot, frame, .traces = 0});
}
