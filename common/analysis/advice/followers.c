// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/followers.h"

#include <string.h>

// A runtime needs this beside its heap, for its code, threads and collector.
#define HEAP_MARGIN 1.25
#define RUNTIME_BYTES (64.0 * MIB)

static double heaps_on(const struct node_summary *node)
{
    return node->profile && node->profile->habits ? fmax(node->profile->habits->heaps, 1) : 1;
}

static double limit_for_heaps(const struct node_summary *node, double heap_bytes)
{
    return heaps_on(node) * (HEAP_MARGIN * heap_bytes + RUNTIME_BYTES);
}

double node_heap_memory(const struct evidence *evidence, const struct node_summary *node)
{
    uint32_t mib = evidence->habits.heap_mib;

    return mib > 0 && node_worked(node) ? limit_for_heaps(node, (double)mib * MIB) : 0;
}

// The share of the limit that a heap gets, or 0 if all were given a size. A runtime that was not
// looked into is taken to have no option.
static double heap_share(const struct habits *habits)
{
    const struct trait_info *runtime = habits_runtime(habits);

    if (!runtime || habits->heap_percent || habits->heap_mib)
        return habits->heap_percent / 100.0;
    return runtime->heap_percent / 100.0;
}

// How much of a heap was live cannot be seen, so it is taken to be all of its process.
static double heap_needed(const struct summary *summary, const struct node_summary *node)
{
    double safe = node_safe_memory(summary, node);

    return heaps_on(node) > 1 ? safe * fmin((double)node->profile->largest_process_bytes /
                                                node_total(node, METRIC_MEMORY),
                                            1)
                              : safe;
}

static bool names_its_memory(const struct habits *habits)
{
    return habits_have(habits, TRAIT_MEMORY_VARIABLE) || habits_have(habits, TRAIT_STEP_MEMORY);
}

double node_least_memory(const struct evidence *evidence, const struct node_summary *node)
{
    double share = heap_share(&evidence->habits), least = node_heap_memory(evidence, node);

    if (share > 0)
        least = fmax(least, heap_needed(evidence->summary, node) / share);
    if (names_its_memory(&evidence->habits))
        least = INFINITY;
    // With the threads that it is told to start, each may need as much as one did.
    if (evidence->fired & RULE_BIT(RULE_TOO_FEW_THREADS))
        least = fmax(least, node_safe_memory(evidence->summary, node) *
                                evidence->summary->request.cpus_per_task /
                                evidence->habits.thread_count);
    return fmax(node_safe_memory(evidence->summary, node),
                fmin(least, node->memory_allocated_bytes));
}

// "srun -c $SLURM_CPUS_PER_TASK" will follow the new request.
double least_cpus_per_task(const struct evidence *evidence)
{
    const struct habits *habits = &evidence->habits;

    return habits_have(habits, TRAIT_SRUN_FOLLOWS) &&
                   habits->step_cpus_per_task == evidence->summary->request.cpus_per_task
               ? 0
               : habits->step_cpus_per_task;
}

double least_nodes(const struct evidence *evidence)
{
    const struct habits *habits = &evidence->habits;

    // What it does on each of its nodes may depend on their number.
    if (habits_have(habits, TRAIT_STEP_PLACES) || habits_have(habits, TRAIT_NODES_VARIABLE))
        return habits_have(habits, TRAIT_STEP_PLACES) ? (double)evidence->summary->node_count
                                                      : evidence->busy_nodes;
    return habits->step_nodes;
}

// A program that skips a GPU picks them by number, and would not find its own among fewer.
double node_least_gpus(const struct node_summary *node)
{
    double place = 0, least = 0;

    FOR_EACH_GPU (gpu, node) {
        place++;
        least = gpu_may_be_needed(gpu) ? place : least;
    }
    return least;
}

static const struct node_summary *neediest_node(const struct summary *summary)
{
    const struct node_summary *neediest = summary->nodes;

    FOR_EACH_NODE (node, summary)
        if (node_safe_memory(summary, node) > node_safe_memory(summary, neediest))
            neediest = node;
    return neediest;
}

static struct text runtime_name(const struct trait_info *runtime)
{
    return format_text("%.*s", (int)strcspn(runtime->processes, " "), runtime->processes);
}

static struct text heap_option(const struct trait_info *runtime, double bytes)
{
    return format_text("%s%.0f%s", runtime->size_option, bytes / MIB, runtime->size_unit);
}

static const char *explain_heap(const struct evidence *evidence, const struct trait_info *runtime)
{
    const struct summary *summary = evidence->summary;
    const struct node_summary *node = neediest_node(summary);
    double share = heap_share(&evidence->habits), held = node->memory_allocated_bytes;
    double had = fmax(share * held, (double)evidence->habits.heap_mib * MIB);
    double heap = fmin(size_round_memory(heap_needed(summary, node)), ceil(had / MIB) * MIB);
    double limit =
        size_round_memory(fmax(limit_for_heaps(node, heap), node_safe_memory(summary, node)));
    struct text cause =
        share > 0 ? format_text("makes its heap %s of the limit", format_percent(share).chars)
                  : format_text("may fill its heap of %s",
                                runtime->size_option ? heap_option(runtime, had).chars : "");

    if (!runtime->size_option || !(limit < node_least_memory(evidence, node)))
        return arena_printf(evidence->arena, "But %s %s, and needs room for that.",
                            runtime_name(runtime).chars, cause.chars);
    return arena_printf(evidence->arena, "But %s %s. If you run it with %s, then %s will do.",
                        runtime_name(runtime).chars, cause.chars, heap_option(runtime, heap).chars,
                        format_size(limit).chars);
}

static const char *explain_memory(const struct evidence *evidence)
{
    const struct habits *habits = &evidence->habits;
    const struct node_summary *node = neediest_node(evidence->summary);

    if (habits_have(habits, TRAIT_MEMORY_VARIABLE))
        return "But the script passes its memory limit on ($SLURM_MEM_PER_...), so its program "
               "may need some share of that. Lower it in small steps.";
    if (habits_have(habits, TRAIT_STEP_MEMORY))
        return "But an srun in the job asks for memory itself, so lower that first.";
    return habits_runtime(habits) &&
                   node_least_memory(evidence, node) > node_safe_memory(evidence->summary, node)
               ? explain_heap(evidence, habits_runtime(habits))
               : NULL;
}

static const char *explain_kill(const struct evidence *evidence)
{
    const struct trait_info *runtime = habits_runtime(&evidence->habits);
    const struct node_summary *node = summary_oom_node(evidence->summary);

    if (!node || !runtime || !runtime->size_option ||
        !(node_heap_memory(evidence, node) > node->memory_allocated_bytes))
        return NULL;
    return arena_printf(evidence->arena, "The heap of %s, %s, does not fit in that.",
                        runtime_name(runtime).chars,
                        heap_option(runtime, (double)evidence->habits.heap_mib * MIB).chars);
}

static const char *explain_cores(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    double cpus = least_cpus_per_task(evidence);

    if (habits_have(&evidence->habits, TRAIT_CPU_ARITHMETIC))
        return "The script computes with its number of CPUs, so with fewer it may use fewer still.";
    if (habits_have(&evidence->habits, TRAIT_STEP_CPUS))
        return "An srun in the job asks for CPUs itself, or for memory on each. Change that first.";
    if (cpus > 1 && cpus >= summary->request.cpus_per_task)
        return arena_printf(evidence->arena,
                            "An srun in the job asks for -c %.0f itself, or through "
                            "SRUN_CPUS_PER_TASK. Lower that first.",
                            cpus);
    if (summary->request.site.min_nodes > evidence->busy_nodes)
        return arena_printf(evidence->arena, "Its partition takes no job of under %.0f nodes.",
                            summary->request.site.min_nodes);
    if (evidence->fired & RULE_BIT(RULE_IDLE_NODES) && evidence->busy_nodes == summary->nodes_held)
        return "A step did start on every node. If none needs to, ask for fewer.";
    return has_time_for_fewer_cores(evidence)
               ? NULL
               : "With fewer it could run up to twice as long, and it may not have that time.";
}

static bool skips_a_gpu(const struct summary *summary)
{
    FOR_EACH_NODE (node, summary) {
        double needed = 0;
        FOR_EACH_GPU (gpu, node)
            needed += gpu_may_be_needed(gpu);
        if (needed < node_least_gpus(node))
            return true;
    }
    return false;
}

static const char *explain_gpus(const struct evidence *evidence)
{
    const struct job_request *request = &evidence->summary->request;

    if (habits_have(&evidence->habits, TRAIT_STEP_GPUS))
        return "An srun in the job asks for GPUs itself, so lower that first.";
    if (habits_have(&evidence->habits, TRAIT_PICKS_GPUS))
        return "The script sets CUDA_VISIBLE_DEVICES or the like, so it may pick GPUs that are not "
               "its own. Leave that variable to Slurm first.";
    if (skips_a_gpu(evidence->summary))
        return "The program seems to pick its GPUs by number, so make it start at the first.";
    if (request->exclusive)
        return "--exclusive gives it all of a node's GPUs.";
    if (!(request->fixed & FIXED_GPUS) || (request->gpus == 0 && request->other_count == 0))
        return NULL;
    return arena_printf(
        evidence->arena, "To ask for fewer, change its --%s.",
        slurm_options[request->gpus > 0 ? request->gpu_option : request->others[0].option].name);
}

const char *followers_explain(const struct evidence *evidence, unsigned resizes)
{
    return resizes & FIT_GPUS       ? explain_gpus(evidence)
           : resizes & FIT_MEMORY   ? explain_memory(evidence)
           : resizes & RAISE_MEMORY ? explain_kill(evidence)
           : resizes & FIT_CORES    ? explain_cores(evidence)
                                    : NULL;
}
