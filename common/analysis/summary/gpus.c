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

// A program takes more than this as soon as it touches a GPU.
#define IN_USE_BYTES (64.0 * MIB)
#define IN_USE_SECONDS 0.2

// A utilization is an estimate if this much of its time has single readings only.
#define ESTIMATE_SHARE 0.1

// A GPU that was read for less of its time may have worked in the rest.
#define WELL_READ_SHARE 0.9

static double total_of(const Gpu *message, uint32_t column)
{
    cell_t cell = column < message->n_totals ? message->totals[column] : CELL_UNKNOWN;
    return cell == CELL_UNKNOWN ? NAN : (double)(cell - 1);
}

// Two releases may number a GPU differently. `uuid` may be NULL.
static struct gpu_summary *find_gpu(const struct node_summary *node, const char *uuid,
                                    uint32_t index)
{
    struct gpu_summary *numbered = NULL;

    FOR_EACH_GPU (gpu, node) {
        if (uuid && gpu->uuid && strcmp(gpu->uuid, uuid) == 0)
            return gpu;
        numbered = gpu->gpu == index ? gpu : numbered;
    }
    return numbered;
}

static struct gpu_summary *new_gpu(struct list *gpus, uint32_t index)
{
    struct gpu_summary *gpu = LIST_ADD(gpus, struct gpu_summary);
    *gpu = (struct gpu_summary){.gpu = index,
                                .busy_seconds = NAN,
                                .memory_bytes = NAN,
                                .memory_peak_bytes = NAN,
                                .memory_total_bytes = NAN,
                                .power_average_watts = NAN,
                                .power_peak_watts = NAN,
                                .energy_joules = NAN};
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        gpu->effort_seconds[effort] = NAN;
    return gpu;
}

// Each column is spread over the buckets, and rounded, by itself.
static double share_in(const Series *series, size_t bucket, uint32_t column, double ms)
{
    double part = buckets_value(series, bucket, column);
    return ms > 0 ? to_4_places(part > ms ? 1 : part / ms) : NAN;
}

// The first release did not tell how much of a bucket its readings covered.
static double known_in(const Series *series, size_t bucket, uint32_t column, double whole_ms)
{
    return series->columns > column ? buckets_value(series, bucket, column) : whole_ms;
}

static void add_points(const Report *report, const Gpu *message, struct gpu_summary *gpu)
{
    const Series *series = message->series;

    for (size_t i = 0; i < buckets_count(series); i++) {
        struct span span;
        if (!buckets_span(series, i, (struct span){0, message->read_ms}, &span))
            continue;
        double ms = (double)(span.to_ms - span.from_ms);
        double known_ms = known_in(series, i, GPU_KNOWN_MS, ms);
        double energy_ms = known_in(series, i, GPU_ENERGY_KNOWN_MS, ms);
        struct gpu_point *point = LIST_ADD(&gpu->series, struct gpu_point);
        *point = (struct gpu_point){
            .gpu = gpu->gpu,
            .time = report_time(report, span.from_ms),
            .seconds = ms / 1000,
            .utilization = share_in(series, i, GPU_BUSY_MS, known_ms),
            .memory_bytes = buckets_value(series, i, GPU_MEMORY),
            .power_watts = energy_ms > 0
                               ? to_4_places(buckets_value(series, i, GPU_ENERGY_MJ) / energy_ms)
                               : NAN,
        };
        for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
            point->efforts[effort] = share_in(series, i, GPU_EFFORT_MS + effort,
                                              buckets_value(series, i, GPU_EFFORT_KNOWN_MS));
    }
}

static void describe(struct arena *arena, const Gpu *message, struct gpu_summary *gpu)
{
    // The first release read only whole ones.
    bool is_whole = message->has_kind ? message->kind == GPU_KIND__WHOLE
                                      : !message->has_spot_ms && message->uuid;

    gpu->is_shared |= message->has_kind && message->kind == GPU_KIND__SHARED;
    gpu->is_slice |= message->has_kind && message->kind == GPU_KIND__SLICE;
    gpu->kind = gpu->is_shared  ? "shared"
                : gpu->is_slice ? "slice"
                : is_whole      ? "whole"
                                : gpu->kind;
    gpu->model = message->model ? utf8_repair(arena, message->model) : gpu->model;
    gpu->uuid = message->uuid ? utf8_repair(arena, message->uuid) : gpu->uuid;
    if (message->has_memory_total_bytes)
        gpu->memory_total_bytes = (double)message->memory_total_bytes;
}

static void add_totals(const Gpu *message, struct gpu_summary *gpu)
{
    double busy = total_of(message, GPU_BUSY_MS) / 1000, sampled = to_seconds(message->sampled_ms);
    double energy = total_of(message, GPU_ENERGY_MJ) / 1000;
    double energy_seconds = total_of(message, GPU_ENERGY_KNOWN_MS) / 1000;

    gpu->memory_bytes = message->has_memory_bytes ? (double)message->memory_bytes : NAN;
    gpu->busy_seconds = add_known(gpu->busy_seconds, busy);
    gpu->energy_joules = add_known(gpu->energy_joules, energy);
    gpu->memory_peak_bytes = fmax(gpu->memory_peak_bytes, total_of(message, GPU_MEMORY));
    gpu->power_peak_watts = fmax(gpu->power_peak_watts, total_of(message, GPU_POWER_MW) / 1000);
    gpu->sampled_seconds += sampled;
    gpu->missed_seconds += isnan(busy) ? sampled : to_seconds(message->missed_ms);
    gpu->spot_seconds += message->has_spot_ms ? to_seconds(message->spot_ms) : sampled;
    if (!isnan(energy))
        gpu->energy_seconds += isnan(energy_seconds) ? sampled : energy_seconds;
    gpu->effort_known_seconds =
        add_known(gpu->effort_known_seconds, total_of(message, GPU_EFFORT_KNOWN_MS) / 1000);
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        gpu->effort_seconds[effort] = add_known(gpu->effort_seconds[effort],
                                                total_of(message, GPU_EFFORT_MS + effort) / 1000);
}

static void add_gpu(struct arena *arena, const Report *report, const Gpu *message,
                    struct node_summary *node)
{
    struct gpu_summary *gpu = find_gpu(node, message->uuid, message->index);

    if (!gpu)
        gpu = new_gpu(&node->gpus, message->index);
    if (!message->has_read_ms)
        return;
    describe(arena, message, gpu);
    add_totals(message, gpu);
    gpu->unread_seconds = to_seconds(message->unread_ms);
    // GPUs have a clock of their own, so they may have been read after the cgroups.
    gpu->ahead_seconds = report->steps_running > 0 && !report->is_suspended
                             ? fmax(to_seconds(message->read_ms - report->end_ms), 0)
                             : 0;
}

// The first release did not read GPUs for the extern step, and did not say so.
static bool may_have_used_others(const struct node_summary *node)
{
    bool lacks_gpus = false;

    for (size_t i = 0; i < node->report_count; i++)
        lacks_gpus |= node->reports[i]->lacks_gpus;
    return lacks_gpus || (node->step_count == 0 && node_total(node, METRIC_CPU) > 1);
}

// A GPU that the job held and no step was given was not used. The epilog knows how many there are,
// though on some releases it numbers them differently.
static void add_unused(const Report *closing, struct node_summary *node)
{
    for (size_t i = 0; i < closing->n_gpus_held && node->gpus.count < closing->n_gpus_held; i++) {
        if (find_gpu(node, NULL, closing->gpus_held[i]))
            continue;
        struct gpu_summary *gpu = new_gpu(&node->gpus, closing->gpus_held[i]);
        if (!(node->has_unread_gpus = may_have_used_others(node)))
            gpu->busy_seconds = gpu->memory_peak_bytes = 0;
    }
}

// Time without readings counts as neither busy nor idle. A figure needs half of the time.
static void set_shares(struct gpu_summary *gpu, double held_seconds)
{
    double known = gpu->sampled_seconds - gpu->missed_seconds;
    double idle = fmax(held_seconds - gpu->sampled_seconds - gpu->unread_seconds, 0);
    double effort_missed = gpu->sampled_seconds - gpu->effort_known_seconds;

    if (gpu->missed_seconds > known)
        gpu->busy_seconds = NAN;
    // A busy GPU must not pass 100% by Slurm's whole seconds, or by a reading after the script's
    // end.
    gpu->covered_seconds = fmax(fmin(known + idle, held_seconds), gpu->busy_seconds);
    gpu->utilization = gpu->covered_seconds > 0 ? gpu->busy_seconds / gpu->covered_seconds : NAN;
    gpu->utilization_is_estimate =
        !isnan(gpu->utilization) && gpu->spot_seconds > ESTIMATE_SHARE * known;
    gpu->power_average_watts =
        gpu->energy_seconds > 0 ? gpu->energy_joules / gpu->energy_seconds : NAN;
    // More time may have been read than is covered, as while the job was suspended.
    double scale = effort_missed < gpu->effort_known_seconds && !isnan(gpu->utilization)
                       ? known / gpu->covered_seconds / gpu->effort_known_seconds
                       : NAN;
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++) {
        double share = gpu->effort_seconds[effort] * scale;
        gpu->efforts[effort] = share > 1 ? 1 : share;
    }
}

static int by_index(const void *left, const void *right)
{
    return COMPARE(((const struct gpu_summary *)left)->gpu,
                   ((const struct gpu_summary *)right)->gpu);
}

int summarize_gpus(struct arena *arena, struct node_summary *node, double covered_seconds)
{
    size_t count = 0;

    for (size_t i = 0; i < node->report_count; i++)
        count += node->reports[i]->n_gpus + node->reports[i]->n_gpus_held;
    if (list_reserve(arena, &node->gpus, count, sizeof(struct gpu_summary)) < 0)
        return -1;
    for (size_t i = 0; i < node->report_count; i++)
        for (size_t j = 0; j < node->reports[i]->n_gpus; j++)
            add_gpu(arena, node->reports[i], node->reports[i]->gpus[j], node);
    for (size_t i = 0; node->complete && i < node->report_count; i++)
        add_unused(node->reports[i], node);
    qsort(node->gpus.items, node->gpus.count, sizeof(struct gpu_summary), by_index);
    FOR_EACH_GPU (gpu, node)
        set_shares(gpu, covered_seconds + gpu->ahead_seconds);
    return 0;
}

int summarize_gpu_series(struct arena *arena, struct node_summary *node)
{
    const struct list bare = node->gpus;
    size_t points = 0;

    for (size_t i = 0; i < node->report_count; i++)
        if (node->reports[i]->n_gpus > 0)
            points += buckets_count(node->reports[i]->gpus[0]->series);
    if (bare.count == 0 || points == 0)
        return 0;
    // The node may be a copy, whose original must not point into this arena.
    if (list_reserve(arena, &node->gpus, bare.count, sizeof(struct gpu_summary)) < 0)
        return -1;
    for (size_t i = 0; i < bare.count; i++) {
        struct gpu_summary *gpu = LIST_ADD(&node->gpus, struct gpu_summary);
        *gpu = ((const struct gpu_summary *)bare.items)[i];
        if (list_reserve(arena, &gpu->series, points, sizeof(struct gpu_point)) < 0)
            return -1;
    }
    for (size_t i = 0; i < node->report_count; i++) {
        for (size_t j = 0; j < node->reports[i]->n_gpus; j++) {
            const Gpu *message = node->reports[i]->gpus[j];
            struct gpu_summary *gpu = find_gpu(node, message->uuid, message->index);
            if (gpu && message->has_read_ms &&
                gpu->series.count + buckets_count(message->series) <= points)
                add_points(node->reports[i], message, gpu);
        }
    }
    return 0;
}

bool gpu_may_be_needed(const struct gpu_summary *gpu)
{
    return !(gpu->busy_seconds < IN_USE_SECONDS && gpu->memory_peak_bytes < IN_USE_BYTES &&
             gpu->missed_seconds <= fmax((1 - WELL_READ_SHARE) * gpu->sampled_seconds, 1));
}

bool summary_shares_gpus(const struct summary *summary)
{
    FOR_EACH_NODE (node, summary)
        FOR_EACH_GPU (gpu, node)
            if (gpu->is_shared)
                return true;
    return false;
}

// A GPU that was never busy did not work hard either, though it may not have been read.
static double job_effort(const struct summary *summary, enum gpu_effort effort)
{
    double sum = NAN, covered = 0;

    FOR_EACH_NODE (node, summary) {
        FOR_EACH_GPU (gpu, node) {
            sum = add_known(sum, gpu->efforts[effort] * gpu->covered_seconds);
            covered +=
                !isnan(gpu->efforts[effort]) || gpu->busy_seconds == 0 ? gpu->covered_seconds : 0;
        }
    }
    return covered > 0 ? sum / covered : NAN;
}

static bool has_run_steps(const struct summary *summary)
{
    FOR_EACH_NODE (node, summary)
        if (node->step_count > 0)
            return true;
    return false;
}

static void add_up_node(struct node_summary *node, bool is_shared)
{
    double busy = 0, covered = 0;

    FOR_EACH_GPU (gpu, node) {
        busy += isnan(gpu->utilization) ? 0 : gpu->busy_seconds;
        covered += isnan(gpu->utilization) ? 0 : gpu->covered_seconds;
    }
    node->gpu_allocated_seconds =
        node->coverage == COVERAGE_NONE
            ? NAN
            : (double)node->gpus.count * node->cpu_allocated_seconds / node->cpus;
    node->gpu_measured_seconds = covered;
    node->gpu_unused_seconds = covered > 0 && !is_shared ? covered - busy : NAN;
}

void summarize_job_gpus(struct summary *summary)
{
    double busy = 0, covered = 0, memory_peak = 0, memory = 0;
    bool is_shared = summary_shares_gpus(summary);

    summary->gpu_count = summary->gpu_energy_joules = summary->gpu_allocated_seconds = NAN;
    FOR_EACH_NODE (node, summary) {
        add_up_node(node, is_shared);
        if (node->coverage != COVERAGE_NONE)
            summary->gpu_count = add_known(summary->gpu_count, (double)node->gpus.count);
        summary->gpu_allocated_seconds =
            add_known(summary->gpu_allocated_seconds, node->gpu_allocated_seconds);
        FOR_EACH_GPU (gpu, node) {
            summary->gpu_energy_joules = add_known(summary->gpu_energy_joules, gpu->energy_joules);
            if (!isnan(gpu->memory_peak_bytes + gpu->memory_total_bytes)) {
                memory_peak += gpu->memory_peak_bytes;
                memory += gpu->memory_total_bytes;
            }
            if (isnan(gpu->utilization))
                continue;
            summary->gpus_measured++;
            summary->gpu_utilization_is_estimate |= gpu->utilization_is_estimate;
            busy += gpu->busy_seconds;
            covered += gpu->covered_seconds;
        }
    }
    // Only a step, or the epilog, is sure to know of them.
    if (summary->gpu_count == 0 && summary_is_live(summary) && !has_run_steps(summary))
        summary->gpu_count = summary->gpu_allocated_seconds = NAN;
    summary->gpu_utilization = covered > 0 ? busy / covered : NAN;
    summary->gpu_memory_efficiency = memory > 0 ? memory_peak / memory : NAN;
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++)
        summary->gpu_efforts[effort] = job_effort(summary, effort);
    // Nodes that have not reported held GPUs too. The TRES count them if AccountingStorageTRES has
    // gres/gpu.
    const char *tracked = summary->tres ? strstr(summary->tres, "gres/gpu=") : NULL;
    if (tracked && !summary->complete)
        summary->gpu_allocated_seconds = fmax(
            summary->gpu_allocated_seconds,
            (double)strtoul(tracked + strlen("gres/gpu="), NULL, 10) * summary->elapsed_seconds);
    summary->gpu_measured_seconds = covered;
    // The rest of a shared GPU was there for others.
    summary->gpu_unused_seconds = covered > 0 && !is_shared ? covered - busy : NAN;
}
