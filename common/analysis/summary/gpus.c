// SPDX-License-Identifier: GPL-2.0-or-later
// The GPUs of each node, both those that steps sampled and those that only the epilog names, and
// their totals for the job.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"
#include "common/util/utf8.h"
#include "common/wire/buckets.h"

static double total_of(const Gpu *message, enum gpu_column column)
{
    cell_t cell = column < message->n_totals ? message->totals[column] : CELL_UNKNOWN;
    return cell == CELL_UNKNOWN ? NAN : (double)(cell - 1);
}

static struct gpu_summary *find_gpu(const struct list *gpus, uint32_t index)
{
    struct gpu_summary *list = gpus->items;
    for (size_t i = 0; i < gpus->count; i++)
        if (list[i].gpu == index)
            return &list[i];
    return NULL;
}

static struct gpu_summary *new_gpu(struct list *gpus, uint32_t index)
{
    struct gpu_summary *gpu = LIST_NEXT(gpus, struct gpu_summary);
    *gpu = (struct gpu_summary){.gpu = index,
                                .busy_seconds = NAN,
                                .memory_bytes = NAN,
                                .memory_peak_bytes = NAN,
                                .memory_total_bytes = NAN,
                                .power_average_watts = NAN,
                                .power_peak_watts = NAN,
                                .energy_joules = NAN};
    return gpu;
}

static void add_points(const Report *report, const Gpu *message, struct list *points)
{
    const Series *series = message->series;

    for (size_t i = 0; i < buckets_count(series); i++) {
        struct span span;
        if (!buckets_span(series, i, (struct span){0, message->read_ms}, &span))
            continue;
        double ms = (double)(span.to_ms - span.from_ms);
        *LIST_NEXT(points, struct gpu_point) = (struct gpu_point){
            .gpu = message->index,
            .time = report_time(report, span.from_ms),
            .seconds = ms / 1000,
            .utilization = to_4_places(buckets_value(series, i, GPU_BUSY_MS) / ms),
            .memory_bytes = buckets_value(series, i, GPU_MEMORY),
            .power_watts = to_4_places(buckets_value(series, i, GPU_ENERGY_MJ) / ms),
        };
    }
}

static int add_gpu(struct arena *arena, const Report *report, const Gpu *message,
                   size_t points_at_most, struct list *gpus)
{
    struct gpu_summary *gpu = find_gpu(gpus, message->index);

    if (!gpu) {
        gpu = new_gpu(gpus, message->index);
        if (list_reserve(arena, &gpu->series, points_at_most, sizeof(struct gpu_point)) < 0)
            return -1;
    }
    if (!message->has_read_ms)
        return 0;
    gpu->model = utf8_repair(arena, message->model);
    gpu->uuid = utf8_repair(arena, message->uuid);
    gpu->memory_total_bytes =
        message->has_memory_total_bytes ? (double)message->memory_total_bytes : NAN;
    gpu->memory_bytes = message->has_memory_bytes ? (double)message->memory_bytes : NAN;
    gpu->busy_seconds = add_known(gpu->busy_seconds, total_of(message, GPU_BUSY_MS) / 1000);
    gpu->energy_joules = add_known(gpu->energy_joules, total_of(message, GPU_ENERGY_MJ) / 1000);
    gpu->memory_peak_bytes = fmax(gpu->memory_peak_bytes, total_of(message, GPU_MEMORY));
    gpu->power_peak_watts = fmax(gpu->power_peak_watts, total_of(message, GPU_POWER_MW) / 1000);
    gpu->sampled_seconds += to_seconds(message->sampled_ms);
    gpu->power_average_watts =
        gpu->sampled_seconds > 0 ? gpu->energy_joules / gpu->sampled_seconds : NAN;
    if (gpu->series.count + buckets_count(message->series) <= points_at_most)
        add_points(report, message, &gpu->series);
    return 0;
}

// A GPU that the job held and no step was given was not used. The epilog knows how many there are,
// though on some releases it numbers them differently.
static void add_unused(const Report *closing, struct list *gpus)
{
    for (size_t i = 0; i < closing->n_gpus_held && gpus->count < closing->n_gpus_held; i++) {
        if (find_gpu(gpus, closing->gpus_held[i]))
            continue;
        struct gpu_summary *gpu = new_gpu(gpus, closing->gpus_held[i]);
        gpu->busy_seconds = gpu->memory_peak_bytes = 0;
    }
}

static int by_index(const void *left, const void *right)
{
    return COMPARE(((const struct gpu_summary *)left)->gpu,
                   ((const struct gpu_summary *)right)->gpu);
}

int summarize_gpus(struct arena *arena, struct node_summary *node, double covered_seconds)
{
    size_t count = 0, points = 0;

    for (size_t i = 0; i < node->report_count; i++) {
        const Report *report = node->reports[i];
        count += report->n_gpus + report->n_gpus_held;
        points += report->n_gpus > 0 ? buckets_count(report->gpus[0]->series) : 0;
    }
    if (list_reserve(arena, &node->gpus, count, sizeof(struct gpu_summary)) < 0)
        return -1;
    for (size_t i = 0; i < node->report_count; i++)
        for (size_t j = 0; j < node->reports[i]->n_gpus; j++)
            if (add_gpu(arena, node->reports[i], node->reports[i]->gpus[j], points, &node->gpus) <
                0)
                return -1;
    for (size_t i = 0; node->complete && i < node->report_count; i++)
        add_unused(node->reports[i], &node->gpus);

    struct gpu_summary *gpus = node->gpus.items;
    qsort(gpus, node->gpus.count, sizeof *gpus, by_index);
    for (struct gpu_summary *gpu = gpus; gpu < gpus + node->gpus.count; gpu++) {
        // Slurm's whole seconds must not take a busy GPU past 100%.
        gpu->covered_seconds = fmax(covered_seconds, gpu->busy_seconds);
        gpu->utilization =
            gpu->covered_seconds > 0 ? gpu->busy_seconds / gpu->covered_seconds : NAN;
    }
    return 0;
}

void summarize_job_gpus(struct summary *summary)
{
    double busy = 0, covered = 0, memory_peak = 0, memory = 0;

    summary->gpu_count = summary->gpu_energy_joules = summary->gpu_allocated_seconds = NAN;
    FOR_EACH_NODE (node, summary) {
        const struct gpu_summary *gpus = node->gpus.items;
        if (node->coverage != COVERAGE_NONE) {
            summary->gpu_count = add_known(summary->gpu_count, (double)node->gpus.count);
            summary->gpu_allocated_seconds =
                add_known(summary->gpu_allocated_seconds,
                          (double)node->gpus.count * node->cpu_allocated_seconds / node->cpus);
        }
        for (size_t i = 0; i < node->gpus.count; i++) {
            summary->gpu_energy_joules =
                add_known(summary->gpu_energy_joules, gpus[i].energy_joules);
            if (!isnan(gpus[i].memory_peak_bytes + gpus[i].memory_total_bytes)) {
                memory_peak += gpus[i].memory_peak_bytes;
                memory += gpus[i].memory_total_bytes;
            }
            if (isnan(gpus[i].utilization))
                continue;
            summary->gpus_measured++;
            busy += gpus[i].busy_seconds;
            covered += gpus[i].covered_seconds;
        }
    }
    summary->gpu_utilization = covered > 0 ? busy / covered : NAN;
    summary->gpu_memory_efficiency = memory > 0 ? memory_peak / memory : NAN;
    // Nodes that have not reported held GPUs too. The TRES count them if AccountingStorageTRES has
    // gres/gpu.
    const char *tracked = summary->tres ? strstr(summary->tres, "gres/gpu=") : NULL;
    if (tracked && !summary->complete)
        summary->gpu_allocated_seconds = fmax(
            summary->gpu_allocated_seconds,
            (double)strtoul(tracked + strlen("gres/gpu="), NULL, 10) * summary->elapsed_seconds);
    summary->gpu_measured_seconds = covered;
    summary->gpu_unused_seconds = covered > 0 ? covered - busy : NAN;
}
