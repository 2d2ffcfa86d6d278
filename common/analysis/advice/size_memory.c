// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes the memory. Too little kills a job, so in doubt it keeps what the job had.
#include "common/analysis/advice/followers.h"
#include "common/analysis/advice/size.h"

#define NODE_MEMORY_MIN_BYTES (100.0 * MIB)

bool memory_is_a_choice(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    const struct job_request *request = &summary->request;
    bool keeps_cores =
        !(evidence->fired & (RULE_BIT(RULE_MISSING_SRUN) | RULE_BIT(RULE_SERIAL_PROGRAM) |
                             RULE_BIT(RULE_TOO_MANY_CORES)));
    bool fills_nodes =
        evidence->extra_cpus != EXTRA_FOR_MEMORY &&
        summary->cpus >= WHOLE_NODE_SHARE * request->site.node_cpus * summary->nodes_held;

    return request->source != REQUEST_UNKNOWN && !request->memory_is_default &&
           !request->site.whole_nodes && !(fills_nodes && keeps_cores);
}

double size_round_memory(double bytes)
{
    double mib = bytes / MIB;
    double step = mib <= 200     ? 10
                  : mib <= 1000  ? 50
                  : mib <= 4000  ? 250
                  : mib <= 65536 ? 1024
                                 : 8192;
    return ceil(mib / step) * step * MIB;
}

// Rounding must not be what makes a request larger.
static double round_request(double needed, double had, bool may_lower)
{
    return needed > had ? size_round_memory(needed)
           : may_lower  ? fmin(size_round_memory(needed), had)
                        : had;
}

// Slurm may put any task alone on a node, with only its own CPUs' memory.
static double for_the_largest_task(const struct node_summary *node, const struct size *held,
                                   const struct size *size)
{
    double largest =
        node->profile ? MEMORY_MARGIN * (double)node->profile->largest_process_bytes : NAN;

    if (!(size->tasks > 1) || !node_worked(node))
        return 0;
    return fmin(largest, held->memory_per_cpu * held->cpus_per_task) / size->cpus_per_task;
}

double size_most_memory(const struct job_request *request, const struct size *held,
                        const struct size *size)
{
    const struct site_limits *site = &request->site;
    // Under MaxMemPerCPU, Slurm adds CPUs to all of a node's tasks alike, and they must fit.
    double step = ceil(size->tasks / size->nodes) *
                  (request->memory_unit == MEMORY_UNIT__PER_CPU ? size->cpus_per_task : 1);
    double by_cpus = floor(site->node_cpus / fmax(step, 1)) * fmax(step, 1);

    // The first release read MaxMemPerNode, but did not note whether it found the partition.
    if (isnan(site->node_memory_bytes) ||
        (!site->knows_partition && request->source > REQUEST_ALLOCATED))
        return held->memory_per_node;
    return fmax(fmin(site->node_memory_bytes, by_cpus * site->max_memory_per_cpu),
                held->memory_per_node);
}

void size_scale_memory(const struct job_request *request, double bytes, const struct size *held,
                       struct size *size)
{
    double most = size_most_memory(request, held, size);
    double factor = fmin(bytes, most) / size->memory_per_node;

    if (!(factor > 1))
        return;
    size->memory_per_node = ceil(fmin(bytes, most) / MIB) * MIB;
    size->memory_per_cpu = (bytes < most ? ceil : floor)(size->memory_per_cpu * factor / MIB) * MIB;
}

// The CPUs that --mem-per-cpu was multiplied by: with --hint=nomultithread, only one of each core.
static double cpus_with_memory(double allocated_bytes, const struct size *held)
{
    return allocated_bytes / held->memory_per_cpu;
}

static void fit_to_use(const struct evidence *evidence, bool may_lower, const struct size *held,
                       struct size *size)
{
    const struct summary *summary = evidence->summary;
    bool has_new_cores = size_cores_differ(held, size);
    double most = NODE_MEMORY_MIN_BYTES, sum = 0, per_cpu = 0, most_cpus = 0;
    double crowded = fmax(size->tasks_per_node, ceil(size->tasks / size->nodes));

    FOR_EACH_NODE (node, summary) {
        double safe = node_least_memory(evidence, node),
               tasks = node_tasks(evidence, node, held, size);
        double cpus = has_new_cores ? tasks * size->cpus_per_task
                                    : cpus_with_memory(node->memory_allocated_bytes, held);
        if (cpus == 0)
            continue;
        sum += safe;
        // In the next run, more tasks may share a node with the one that needs the most memory.
        double shared = safe * (size->nodes > 1 ? fmax(crowded / tasks, 1) : 1);
        most = fmax(most, has_new_cores ? shared : fmin(shared, fmax(safe, held->memory_per_node)));
        per_cpu = fmax(per_cpu, fmax(safe / cpus, for_the_largest_task(node, held, size)));
        most_cpus =
            fmax(most_cpus,
                 size->nodes > 1 || !has_new_cores ? cpus : size->tasks * size->cpus_per_task);
    }
    // Slurm refuses an --ntasks-per-node whose tasks have fewer CPUs than --mincpus. Without one,
    // a node may get nearly all the tasks.
    bool can_spread = has_new_cores ||
                      summary->request.min_cpus <= crowded * MAX(summary->request.cpus_per_task, 1);
    if (size->nodes == 1)
        most = fmax(most, sum);
    else if (!can_spread)
        most = fmax(most, fmin(sum, held->memory_per_node));

    // Rounding must not bring CPUs with it.
    double cpu_most = summary->request.site.max_memory_per_cpu;
    double cpus_most = cpu_most * floor(size->tasks / size->nodes) * size->cpus_per_task;
    double node_most = size_most_memory(&summary->request, held, size);
    bool may_cap = may_lower || has_new_cores || size->gpus_per_node != held->gpus_per_node;
    size->memory_per_node = fmin(round_request(most, held->memory_per_node, may_lower),
                                 may_cap && most <= cpus_most ? cpus_most : node_most);
    size->memory_per_node = fmin(size->memory_per_node, node_most);
    size->memory_per_cpu = fmin(round_request(per_cpu, held->memory_per_cpu, may_lower),
                                may_cap && per_cpu <= cpu_most ? cpu_most : INFINITY);
    size->memory_per_cpu = fmin(size->memory_per_cpu, floor(node_most / most_cpus / MIB) * MIB);
    // Smaller tasks would otherwise be packed onto fewer nodes, and share one node's memory.
    if (size->nodes > 1 && can_spread &&
        (size->tasks > size->nodes || summary->request.tasks > 0) &&
        summary->request.memory_unit != MEMORY_UNIT__PER_CPU &&
        !request_gives(&summary->request, OPT_NTASKS_PER_GPU) &&
        !request_gives(&summary->request, OPT_NTASKS_PER_TRES) &&
        (has_new_cores || size->memory_per_node < held->memory_per_node))
        size->tasks_per_node = crowded;
}

void size_fit_memory(const struct evidence *evidence, unsigned resizes, double factor,
                     const struct size *held, struct size *size)
{
    const struct node_summary *killed_on = summary_oom_node(evidence->summary);

    if (resizes & RAISE_MEMORY && size_cores_differ(held, size)) {
        size->memory_per_node *= evidence->busy_nodes / size->nodes;
        size->memory_per_cpu *= cpus_with_memory(evidence->summary->memory_allocated_bytes, held) /
                                (size->tasks * size->cpus_per_task);
    }
    if (resizes & RAISE_MEMORY) {
        if (!killed_on || node_reached_memory_limit(killed_on))
            size_scale_memory(
                &evidence->summary->request,
                fmax(factor * size->memory_per_node,
                     killed_on ? size_round_memory(node_heap_memory(evidence, killed_on)) : 0),
                held, size);
    } else if (resizes & (FIT_MEMORY | PAD_MEMORY) || size_cores_differ(held, size) ||
               size->gpus_per_node != held->gpus_per_node) {
        fit_to_use(evidence, resizes & FIT_MEMORY, held, size);
    }
}
