// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes the cores from each node's busiest stretch. A shorter burst then has fewer cores than it
// used, which at worst doubles the run time.
#include "common/analysis/advice/followers.h"
#include "common/analysis/advice/size.h"

// Readings are not exact, and the shell and srun use a little CPU too.
#define NOISE_SHARE 0.03
#define NOISE_CORES 0.1

// A task that used this share of its CPUs probably has a thread for each.
#define NEARLY_ALL_SHARE 0.9
#define POOL_MIN 3

double cores_to_hold(double busy)
{
    return isnan(busy) ? NAN : fmax(ceil(busy * (1 - NOISE_SHARE) - NOISE_CORES), 1);
}

static double tasks_held(const struct summary *summary, const struct node_summary *node,
                         const struct size *held)
{
    return fmax(round(held->tasks * node->cpus / summary->cpus), 1);
}

static double cpus_for_memory(const struct evidence *evidence, const struct node_summary *node)
{
    return fmax(ceil(node_least_memory(evidence, node) /
                     evidence->summary->request.site.max_memory_per_cpu),
                0);
}

double cores_needed(const struct evidence *evidence)
{
    double for_memory = 0;

    FOR_EACH_NODE (node, evidence->summary)
        for_memory += node_worked(node) ? cpus_for_memory(evidence, node) : 0;

    double busy = cores_to_hold(evidence->summary->cpu_peak_cores);
    return isnan(busy) ? NAN : fmax(busy, ceil(for_memory / evidence->threads_per_core));
}

// A step or an mpirun that names its number of tasks must still find room for them.
static double tasks_used(const struct evidence *evidence, const struct node_summary *node,
                         const struct size *held)
{
    const Profile *profile = node->profile;
    // With --exclusive, a step may run a task on each CPU.
    double had = held->exclusive ? node->cpus : tasks_held(evidence->summary, node, held);
    // As in "program --threads $SLURM_NTASKS".
    bool are_threads = habits_have(&evidence->habits, TRAIT_TASKS_VARIABLE) &&
                       held->cpus_per_task == 1 && !held->exclusive;

    if (!node_worked(node))
        return 0;
    if (!profile || !profile->has_most_tasks)
        return had;
    return fmin(fmax(MAX(profile->most_tasks, profile->peers),
                     are_threads ? cores_to_hold(node->cpu_peak_cores) : 1),
                had);
}

double node_tasks(const struct evidence *evidence, const struct node_summary *node,
                  const struct size *held, const struct size *size)
{
    return size->nodes == held->nodes && size->tasks == held->tasks
               ? tasks_held(evidence->summary, node, held)
               : tasks_used(evidence, node, held);
}

static double cores_for_each_task(const struct node_summary *node, double tasks)
{
    const Profile *profile = node->profile;
    double cores = ceil(cores_to_hold(node->cpu_peak_cores) / tasks);
    // The first release did not count them apart from other busy processes.
    double workers = !profile ? 0 : profile->has_workers ? profile->workers : profile->peers;

    // A pool of workers is often told to leave one CPU free, and fails if that leaves it none.
    if (profile && workers >= fmax(POOL_MIN * tasks, node->cpus - tasks) &&
        workers > profile->most_tasks)
        cores = fmax(cores, 2);
    if (profile && profile->main_ms > 0)
        cores = fmax(
            cores, cores_to_hold((double)profile->busiest_task_cpu_ms / (double)profile->main_ms));
    return cores;
}

static bool fits_one_node(const struct evidence *evidence, const struct size *size, double cores)
{
    const struct site_limits *site = &evidence->summary->request.site;
    double memory = 0;

    FOR_EACH_NODE (node, evidence->summary)
        if (node_worked(node))
            memory += node_least_memory(evidence, node);
    return size->gpus_per_node == 0 && memory <= site->node_memory_bytes &&
           size->tasks * cores <= site->node_cpus / evidence->threads_per_core &&
           size->tasks * size->cpus_per_task <= site->node_cpus;
}

// The fewest nodes that Slurm will accept, and that the job's steps can start on.
static double fewest_nodes(const struct evidence *evidence, const struct size *held)
{
    const struct job_request *request = &evidence->summary->request;
    bool is_fixed =
        request->fixed & (FIXED_NODES | FIXED_TASKS) || !request->site.knows_partition ||
        (held->gpus_per_node > 0 &&
         (request->fixed & FIXED_GPUS || habits_have(&evidence->habits, TRAIT_STEP_GPUS)));

    return is_fixed ? held->nodes : fmax(least_nodes(evidence), request->site.min_nodes);
}

// Without --exclusive, a job has only the GPUs that it names.
static bool may_change_cores(const struct evidence *evidence, const struct size *held)
{
    const struct job_request *request = &evidence->summary->request;

    return !(request->fixed & FIXED_CORES) && !request->site.whole_nodes &&
           evidence->extra_cpus != EXTRA_FROM_SITE &&
           !habits_have(&evidence->habits, TRAIT_CPU_ARITHMETIC) &&
           !habits_have(&evidence->habits, TRAIT_STEP_CPUS) &&
           !(held->exclusive && held->gpus_per_node > 0);
}

void size_fit_cores(const struct evidence *evidence, const struct size *held, struct size *size)
{
    const struct summary *summary = evidence->summary;
    double request = held->exclusive ? summary->cpus : held->tasks * held->cpus_per_task;
    // A job that asked for hardware threads keeps a whole core for each busy one.
    double cpus_per_core = fmax(round(request / evidence->cores), 1);
    double fewest = fewest_nodes(evidence, held), most_tasks = 0, cores = 1, for_memory = 0;
    // Slurm would deal fewer tasks out over the idle nodes too.
    bool keeps_tasks = summary->request.fixed & FIXED_TASKS || fewest > evidence->busy_nodes;
    struct size fitted = *size;

    if (!may_change_cores(evidence, held) || (keeps_tasks && held->exclusive) ||
        evidence->cores <= 1)
        return;
    fitted.nodes = keeps_tasks ? held->nodes : evidence->busy_nodes;
    fitted.tasks = 0;
    fitted.exclusive = false;
    FOR_EACH_NODE (node, summary) {
        double used = tasks_used(evidence, node, held);
        double tasks = keeps_tasks ? tasks_held(summary, node, held) : used;
        fitted.tasks += tasks;
        most_tasks = fmax(most_tasks, tasks);
        if (used == 0)
            continue;
        cores = fmax(cores, cores_for_each_task(node, used));
        for_memory = fmax(for_memory, ceil(cpus_for_memory(evidence, node) / tasks));
    }
    fitted.tasks = keeps_tasks       ? held->tasks
                   : held->exclusive ? fitted.tasks
                                     : fmin(fitted.tasks, held->tasks);
    // Without a number of tasks, "srun -c1" would start one on each hardware thread of the core.
    bool fills_allocation = held->cpus_per_task > 1 &&
                            !request_gives(&summary->request, OPT_NTASKS) &&
                            !request_gives(&summary->request, OPT_NTASKS_PER_NODE);
    bool is_serial = cores * fitted.tasks == 1 && !fills_allocation;
    fitted.cpus_per_task = fmax(is_serial ? 1 : cores * cpus_per_core,
                                fmax(for_memory, least_cpus_per_task(evidence)));
    if (summary_is_gpu_work(summary) ||
        fitted.cpus_per_task >= NEARLY_ALL_SHARE * held->cpus_per_task)
        fitted.cpus_per_task = fmax(fitted.cpus_per_task, held->cpus_per_task);
    // With --exclusive, --hint=nomultithread cannot be told from the allocation, so assume that
    // each CPU in the new request takes a whole core.
    if (held->exclusive && most_tasks * fitted.cpus_per_task > evidence->cores / held->nodes)
        return;
    if (fitted.tasks == 0 || !(fitted.tasks * fitted.cpus_per_task < request) ||
        most_tasks * fitted.cpus_per_task > summary->request.site.node_cpus)
        return;
    if (fitted.nodes > 1 && fewest <= 1 &&
        fits_one_node(evidence, &fitted, held->exclusive ? fitted.cpus_per_task : cores)) {
        fitted.nodes = 1;
        most_tasks = fitted.tasks;
    }
    if (held->tasks_per_node > 0 && !keeps_tasks)
        fitted.tasks_per_node = most_tasks;
    *size = fitted;
}

bool size_drop_idle_nodes(const struct evidence *evidence, const struct size *held,
                          struct size *size)
{
    const struct summary *summary = evidence->summary;
    double tasks = 0;

    if (summary->request.fixed & FIXED_CORES || evidence->busy_nodes == 0 ||
        evidence->busy_nodes >= held->nodes ||
        fewest_nodes(evidence, held) > evidence->busy_nodes ||
        habits_have(&evidence->habits, TRAIT_TASKS_VARIABLE))
        return false;
    FOR_EACH_NODE (node, summary)
        tasks += node_worked(node) ? tasks_held(summary, node, held) : 0;
    size->nodes = evidence->busy_nodes;
    size->tasks = tasks;
    return true;
}
