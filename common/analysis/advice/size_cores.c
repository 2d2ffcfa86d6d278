// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes the cores from each node's busiest stretch. A shorter burst then has fewer cores than it
// used, which at worst doubles the run time.
#include "common/analysis/advice/size.h"

// Readings are not exact, and the shell and srun use a little CPU too.
#define NOISE_SHARE 0.03
#define NOISE_CORES 0.1

double cores_to_hold(double busy)
{
    return isnan(busy) ? NAN : fmax(ceil(busy * (1 - NOISE_SHARE) - NOISE_CORES), 1);
}

static double tasks_held(const struct summary *summary, const struct node_summary *node,
                         const struct size *held)
{
    return fmax(round(held->tasks * node->cpus / summary->cpus), 1);
}

// A step or an mpirun that names its number of tasks must still find room for them.
static double tasks_used(const struct summary *summary, const struct node_summary *node,
                         const struct size *held)
{
    const Profile *profile = node->profile;
    // With --exclusive, a step may run a task on each CPU.
    double had = held->exclusive ? node->cpus : tasks_held(summary, node, held);

    if (!node_worked(node))
        return 0;
    if (!profile || !profile->has_most_tasks)
        return had;
    return fmin(MAX(MAX(profile->most_tasks, profile->peers), 1), had);
}

double node_tasks(const struct evidence *evidence, const struct node_summary *node,
                  const struct size *held, const struct size *size)
{
    return (size_cores_differ(held, size) ? tasks_used : tasks_held)(evidence->summary, node, held);
}

static double cores_for_each_task(const struct node_summary *node, double tasks)
{
    const Profile *profile = node->profile;
    double cores = ceil(cores_to_hold(node->cpu_peak_cores) / tasks);

    if (profile && profile->main_ms > 0)
        cores = fmax(
            cores, cores_to_hold((double)profile->busiest_task_cpu_ms / (double)profile->main_ms));
    return cores;
}

static bool fits_one_node(const struct evidence *evidence, const struct size *size, double cores)
{
    const struct summary *summary = evidence->summary;
    double memory = 0;

    FOR_EACH_NODE (node, summary)
        if (node_worked(node))
            memory += node_safe_memory(summary, node);
    return size->gpus_per_node == 0 && memory <= summary->request.node_memory_bytes &&
           size->tasks * cores <= summary->request.node_cpus / evidence->threads_per_core;
}

void size_fit_cores(const struct evidence *evidence, const struct size *held, struct size *size)
{
    const struct summary *summary = evidence->summary;
    double request = held->exclusive ? summary->cpus : held->tasks * held->cpus_per_task;
    // A job that asked for hardware threads keeps a whole core for each busy one.
    double cpus_per_core = fmax(round(request / evidence->cores), 1);
    double most_tasks = 0, cores = 1;
    struct size fitted = *size;

    fitted.nodes = evidence->busy_nodes;
    fitted.tasks = 0;
    fitted.exclusive = false;
    FOR_EACH_NODE (node, summary) {
        double tasks = tasks_used(summary, node, held);
        fitted.tasks += tasks;
        most_tasks = fmax(most_tasks, tasks);
        if (tasks > 0)
            cores = fmax(cores, cores_for_each_task(node, tasks));
    }
    fitted.tasks = held->exclusive ? fitted.tasks : fmin(fitted.tasks, held->tasks);
    fitted.cpus_per_task = cores * fitted.tasks == 1 ? 1 : cores * cpus_per_core;
    if (summary_is_gpu_work(summary))
        fitted.cpus_per_task = fmax(fitted.cpus_per_task, held->cpus_per_task);
    // With --exclusive, --hint=nomultithread cannot be detected, so assume that each CPU in the new
    // request takes a whole core.
    if (held->exclusive && most_tasks * fitted.cpus_per_task > evidence->cores / held->nodes)
        return;
    if (fitted.tasks == 0 || !(fitted.tasks * fitted.cpus_per_task < request))
        return;

    if (fitted.nodes > 1 &&
        fits_one_node(evidence, &fitted, held->exclusive ? fitted.cpus_per_task : cores)) {
        fitted.nodes = 1;
        most_tasks = fitted.tasks;
    }
    if (held->tasks_per_node > 0)
        fitted.tasks_per_node = most_tasks;
    *size = fitted;
}
