// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes the memory. Too little kills a job, so in doubt it keeps what the job had.
#include "common/analysis/advice/size.h"

#define NODE_MEMORY_MIN_BYTES (100.0 * MIB)

bool memory_is_a_choice(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    const struct job_request *request = &summary->request;
    bool keeps_cores =
        !(evidence->fired & (RULE_BIT(RULE_MISSING_SRUN) | RULE_BIT(RULE_SERIAL_PROGRAM) |
                             RULE_BIT(RULE_TOO_MANY_CORES)));
    bool fills_nodes = summary->cpus >= WHOLE_NODE_SHARE * request->node_cpus * summary->nodes_held;

    return request->is_known && !request->memory_is_default && !request->whole_nodes &&
           !(fills_nodes && keeps_cores);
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

    if (!(size->tasks > 1))
        return 0;
    return fmin(largest, held->memory_per_cpu * held->cpus_per_task) / size->cpus_per_task;
}

static void raise_memory(const struct summary *summary, double factor, struct size *size)
{
    double room = summary->request.node_memory_bytes / size->memory_per_node;

    if (!(room < factor)) {
        size->memory_per_node = ceil(size->memory_per_node * factor / MIB) * MIB;
        size->memory_per_cpu = ceil(size->memory_per_cpu * factor / MIB) * MIB;
    } else if (room > 1) {
        size->memory_per_node = summary->request.node_memory_bytes;
        size->memory_per_cpu = floor(size->memory_per_cpu * room / MIB) * MIB;
    }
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
        double safe = node_safe_memory(summary, node),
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
    size->memory_per_node =
        round_request(size->nodes > 1 ? most : fmax(most, sum), held->memory_per_node, may_lower);
    size->memory_per_cpu = round_request(per_cpu, held->memory_per_cpu, may_lower);

    double node_most = fmax(summary->request.node_memory_bytes, held->memory_per_node);
    if (!isnan(summary->request.node_memory_bytes)) {
        size->memory_per_node = fmin(size->memory_per_node, node_most);
        size->memory_per_cpu = fmin(size->memory_per_cpu, floor(node_most / most_cpus / MIB) * MIB);
    }
    // Smaller tasks would otherwise be packed onto fewer nodes, and share one node's memory.
    if (size->nodes > 1 && (size->tasks > size->nodes || summary->request.tasks > 0) &&
        summary->request.memory_unit != MEMORY_UNIT__PER_CPU &&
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
            raise_memory(evidence->summary, factor, size);
    } else if (resizes & (FIT_MEMORY | PAD_MEMORY) || size_cores_differ(held, size) ||
               size->gpus_per_node != held->gpus_per_node) {
        fit_to_use(evidence, resizes & FIT_MEMORY, held, size);
    }
}
