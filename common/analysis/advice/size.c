// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/size.h"

#define TIME_MARGIN 2
#define TIME_MIN_SECONDS 600

// The least by which a time limit that was reached is raised, whatever the settings say.
#define TIME_MARGIN_MIN 1.25

// A GPU with this much of its memory in use had a program on it, which would fail without it.
#define GPU_IN_USE_BYTES (64.0 * MIB)

static void hold_cores(const struct evidence *evidence, struct size *size)
{
    const struct summary *summary = evidence->summary;
    const struct job_request *request = &summary->request;

    size->tasks_per_node = request->tasks_per_node;
    size->tasks = request->tasks ? request->tasks : size->nodes * MAX(request->tasks_per_node, 1);
    size->cpus_per_task = MAX(request->cpus_per_task, 1);

    double requested = size->tasks * size->cpus_per_task;
    bool got_more = summary->cpus / evidence->threads_per_core > requested;
    size->has_whole_nodes = summary->cpus >= WHOLE_NODE_SHARE * request->node_cpus * size->nodes;
    size->exclusive =
        request->exclusive || (got_more && size->has_whole_nodes && !request->cpus_per_gpu);
    if (got_more && !size->exclusive && summary->gpu_count > 0)
        size->cpus_per_task = floor(summary->cpus / size->tasks); // they came with the GPUs
    else if (!request->is_known || !(requested <= summary->cpus) || (got_more && !size->exclusive))
        size->tasks = size->cpus_per_task = NAN;
}

struct size size_held(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    struct size size = {.nodes = (double)summary->node_count,
                        .memory_per_node = NAN,
                        .memory_per_cpu = summary->memory_allocated_bytes / summary->cpus,
                        .seconds = summary->time_limit_seconds};

    hold_cores(evidence, &size);
    FOR_EACH_NODE (node, summary) {
        size.gpus_per_node = fmax(size.gpus_per_node, (double)node->gpus.count);
        size.memory_per_node = fmax(size.memory_per_node, node->memory_allocated_bytes);
    }
    if (summary->request.memory_unit == MEMORY_UNIT__PER_CPU)
        size.memory_per_cpu = (double)summary->request.memory_mib * MIB;
    return size;
}

bool size_cores_differ(const struct size *a, const struct size *b)
{
    return a->exclusive != b->exclusive || islessgreater(a->nodes, b->nodes) ||
           islessgreater(a->tasks, b->tasks) || islessgreater(a->cpus_per_task, b->cpus_per_task);
}

static void fit_gpus(const struct evidence *evidence, struct size *size)
{
    if (evidence->summary->request.gpu_option == GPU_OPTION__OTHER || size->exclusive)
        return;
    size->gpus_per_node = 0;
    FOR_EACH_NODE (node, evidence->summary) {
        const struct gpu_summary *gpus = node->gpus.items;
        double used = 0;
        for (size_t i = 0; i < node->gpus.count; i++)
            used += !(gpus[i].utilization < GPU_WORK_SHARE &&
                      gpus[i].memory_peak_bytes < GPU_IN_USE_BYTES);
        size->gpus_per_node = fmax(size->gpus_per_node, used);
    }
}

static double round_time_up(double seconds)
{
    double step = seconds <= 3600 ? 300 : seconds <= 86400 ? 3600 : 6 * 3600;
    return fmax(ceil(seconds / step) * step, TIME_MIN_SECONDS);
}

static void fit_time(const struct evidence *evidence, unsigned resizes, double factor,
                     const struct size *held, struct size *size)
{
    const struct summary *summary = evidence->summary;
    double safe = TIME_MARGIN * summary->elapsed_seconds;

    if (resizes & RAISE_TIME)
        size->seconds = round_time_up(factor * held->seconds);
    else if (size_cores_differ(held, size) && held->seconds < safe)
        size->seconds = round_time_up(safe);
    else if (resizes & FIT_TIME)
        size->seconds = fmin(round_time_up(safe), held->seconds);
    if (size->seconds > summary->request.max_time_seconds)
        size->seconds = fmin(size->seconds, fmax(summary->request.max_time_seconds, held->seconds));
}

struct size size_fit(const struct evidence *evidence, unsigned resizes,
                     const struct rule_limits limits[RULE_COUNT])
{
    const struct summary *summary = evidence->summary;
    const struct size held = size_held(evidence);
    struct size size = held;

    if (!summary->request.is_known)
        return held;
    if (resizes & FIT_GPUS)
        fit_gpus(evidence, &size);
    if (resizes & FIT_CORES && !summary->request.whole_nodes && !isnan(held.tasks) &&
        !(summary->request.max_time_seconds < TIME_MARGIN * summary->elapsed_seconds))
        size_fit_cores(evidence, &held, &size);
    if (!isnan(held.memory_per_node))
        size_fit_memory(evidence, resizes,
                        fmax(limits[RULE_OUT_OF_MEMORY].threshold, MEMORY_MARGIN), &held, &size);
    if (!isnan(held.seconds))
        fit_time(evidence, resizes,
                 fmax(limits[RULE_TIME_LIMIT_REACHED].threshold, TIME_MARGIN_MIN), &held, &size);
    return size;
}
