// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/run/trace.h"

#include "common/analysis/summary/numbers.h"
#include "query/base/die.h"
#include "query/views/run/failure.h"

struct trace {
    struct grid grid;
    bool is_level;
    double *sums, *weights;
};

static struct trace trace_begin(struct arena *arena, struct grid grid, bool is_level)
{
    return (struct trace){grid, is_level, must(arena_array(arena, grid.columns, sizeof(double))),
                          must(arena_array(arena, grid.columns, sizeof(double)))};
}

static void add_bucket(struct trace *trace, double time, double seconds, double value)
{
    const struct grid *grid = &trace->grid;
    // Some times are cut to whole seconds, and a first bucket must still end where the next begins.
    double from = (floor(time) - grid->from) / grid->width, to = from + ceil(seconds) / grid->width;

    for (size_t column = (size_t)fmin(fmax(from, 0), (double)grid->columns);
         !isnan(value) && column < grid->columns && (double)column < to; column++) {
        double overlap = fmin(to, (double)column + 1) - fmax(from, (double)column);
        double weight = overlap * seconds / ceil(seconds);
        trace->sums[column] = trace->is_level ? fmax(trace->sums[column], value)
                                              : trace->sums[column] + value * weight;
        trace->weights[column] += weight;
    }
}

static double *trace_end(struct trace *trace)
{
    for (size_t column = 0; column < trace->grid.columns; column++) {
        if (!(trace->weights[column] > 0))
            trace->sums[column] = NAN;
        else if (!trace->is_level)
            trace->sums[column] /= trace->weights[column];
    }
    return trace->sums;
}

double *trace_node(struct arena *arena, struct grid grid, const struct run_result *run,
                   const struct node_summary *node, quantity_t quantity)
{
    struct trace trace = trace_begin(arena, grid, metrics[quantity].kind != COUNTER);
    struct sample_cursor cursor = {0};

    for (const Sample *sample; (sample = result_next_sample(run, node->name, &cursor));)
        add_bucket(&trace, (double)sample->time, sample->seconds, sample_value(sample, quantity));
    // No reading sees the moment of a kill, at which the node was full. It came before the reading
    // that counted it.
    double killed = quantity == METRIC_MEMORY ? node_marks(run, node).of[MARK_KILL].time : NAN;
    if (!isnan(killed) && !run_series_is_empty(run->series) && node_reached_memory_limit(node))
        add_bucket(&trace, fmax(fmin(killed, node->first_oom_time - 1), run->summary->start_time),
                   1, node_total(node, METRIC_MEMORY_PEAK));
    return trace_end(&trace);
}

static double value_at(const struct gpu_point *point, quantity_t quantity)
{
    return quantity == GPU_BUSY          ? point->utilization
           : quantity == GPU_MEMORY_USED ? point->memory_bytes
           : quantity == GPU_WATTS       ? point->power_watts
                                         : point->efforts[quantity - GPU_EFFORT];
}

double *trace_gpu(struct arena *arena, struct grid grid, const struct gpu_summary *gpu,
                  quantity_t quantity)
{
    struct trace trace = trace_begin(arena, grid, quantity == GPU_MEMORY_USED);
    const struct gpu_point *points = gpu->series.items;

    for (size_t i = 0; i < gpu->series.count; i++)
        add_bucket(&trace, points[i].time, points[i].seconds, value_at(&points[i], quantity));
    return trace_end(&trace);
}

bool gpus_have(const struct node_summary *node, quantity_t quantity)
{
    FOR_EACH_GPU (gpu, node)
        for (size_t i = 0; i < gpu->series.count; i++)
            if (!isnan(value_at((const struct gpu_point *)gpu->series.items + i, quantity)))
                return true;
    return false;
}

double *trace_cpu(struct arena *arena, struct grid grid, struct list points)
{
    struct trace trace = trace_begin(arena, grid, false);
    const struct cpu_point *point = points.items;

    for (size_t i = 0; i < points.count; i++)
        add_bucket(&trace, point[i].time, point[i].seconds, point[i].cpu_cores);
    return trace_end(&trace);
}

double *trace_process(struct arena *arena, struct grid grid, const struct node_summary *node,
                      const struct process_summary *process)
{
    struct trace trace = trace_begin(arena, grid, false);
    const struct cpu_point *point = process->series.items;
    double first = NAN, last = NAN;

    for (size_t i = 0; i < process->series.count; i++)
        add_bucket(&trace, point[i].time, point[i].seconds, point[i].cpu_cores);
    for (Report *const *each = node->reports; each < node->reports + node->report_count; each++) {
        if ((*each)->closing)
            continue;
        first = fmin(first, (to_seconds((*each)->start_ms) - grid.from) / grid.width);
        last =
            fmax(last, (to_seconds((*each)->start_ms + (*each)->end_ms) - grid.from) / grid.width);
    }
    for (size_t column = 0; column < grid.columns; column++)
        if (trace.weights[column] > 0)
            trace.weights[column] = fmax(trace.weights[column], fmin(last, (double)column + 1) -
                                                                    fmax(first, (double)column));
    return trace_end(&trace);
}

double node_limit(const struct node_summary *node, quantity_t quantity)
{
    return quantity == METRIC_CPU      ? node->cpus
           : quantity == METRIC_MEMORY ? node->memory_allocated_bytes
                                       : NAN;
}

double gpu_limit(const struct gpu_summary *gpu, quantity_t quantity)
{
    return quantity == GPU_MEMORY_USED ? gpu->memory_total_bytes : quantity == GPU_WATTS ? NAN : 1;
}
