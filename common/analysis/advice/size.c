// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/size.h"

#include "common/analysis/advice/followers.h"

#define SERIAL_CORES 1.15
#define TIME_MARGIN 2
#define TIME_MIN_SECONDS 600

// The least by which a time limit that was reached is raised, whatever the settings say.
#define TIME_MARGIN_MIN 1.25

static void hold_cores(const struct evidence *evidence, struct size *size)
{
    const struct summary *summary = evidence->summary;
    const struct job_request *request = &summary->request;

    size->tasks_per_node = request->tasks_per_node;
    size->tasks = summary_tasks_asked(summary);
    size->cpus_per_task = MAX(request->cpus_per_task, 1);
    size->exclusive = request->exclusive;
    if (request->source == REQUEST_UNKNOWN || !(summary_cpus_asked(summary) <= summary->cpus))
        size->tasks = size->cpus_per_task = NAN;
    else if (summary_got_more_cpus(summary) && !size->exclusive &&
             evidence->extra_cpus == EXTRA_NONE)
        size->cpus_per_task = floor(summary->cpus / size->tasks); // as with --cpus-per-gpu
}

struct size size_held(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    struct size size = {.nodes = (double)summary->node_count,
                        .memory_per_node = NAN,
                        .memory_per_cpu = summary->memory_allocated_bytes / summary->cpus,
                        .seconds = summary->time_limit_seconds,
                        .allocated_cpus = summary->cpus,
                        .threads_per_core = evidence->threads_per_core};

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

// Slurm chooses how to spread --gpus over the nodes, and memory for each GPU goes with them.
static bool gpus_are_even(const struct summary *summary, const struct size *held)
{
    return !(summary->gpu_count > 0) || summary->gpu_count == held->gpus_per_node * held->nodes;
}

static void fit_gpus(const struct evidence *evidence, struct size *size)
{
    if (evidence->summary->request.fixed & FIXED_GPUS || size->exclusive ||
        evidence->summary->request.site.whole_nodes || summary_shares_gpus(evidence->summary) ||
        habits_have(&evidence->habits, TRAIT_STEP_GPUS) ||
        habits_have(&evidence->habits, TRAIT_PICKS_GPUS))
        return;
    size->gpus_per_node = 0;
    FOR_EACH_NODE (node, evidence->summary)
        size->gpus_per_node = fmax(size->gpus_per_node, node_least_gpus(node));
}

double size_round_time(double seconds)
{
    double step = seconds <= 3600 ? 300 : seconds <= 86400 ? 3600 : 6 * 3600;

    return fmax(ceil(seconds / step) * step, TIME_MIN_SECONDS);
}

double size_most_seconds(const struct job_request *request, const struct size *held)
{
    // Slurm has accepted what was typed, unless for its --time-min. An admin may have given more.
    double accepted = request->source != REQUEST_TYPED ? held->seconds
                      : request->time_min_seconds > 0  ? 0
                                                       : request->time_seconds;

    if (!request->site.knows_partition || request->fixed & FIXED_END)
        return request->time_seconds > 0 ? request->time_seconds : held->seconds;
    return isnan(request->site.max_time_seconds) ? INFINITY
                                                 : fmax(request->site.max_time_seconds, accepted);
}

// The warning signal must not come before the job is done, and Slurm refuses less than --time-min.
static double safe_seconds(const struct summary *summary)
{
    const struct job_request *request = &summary->request;
    double lead =
        request->wants_warning ? fmax(request->warning_seconds, 0) + WARNING_EARLY_SECONDS : 0;

    return TIME_MARGIN * summary->elapsed_seconds + lead;
}

static void fit_time(const struct evidence *evidence, unsigned resizes, double factor,
                     const struct size *held, struct size *size)
{
    const struct job_request *request = &evidence->summary->request;
    double safe = safe_seconds(evidence->summary);

    if (resizes & RAISE_TIME)
        size->seconds = size_round_time(factor * held->seconds);
    else if (size_cores_differ(held, size) && held->seconds < safe)
        size->seconds = size_round_time(safe);
    else if (resizes & FIT_TIME)
        size->seconds =
            fmin(size_round_time(fmax(safe, request->time_min_seconds + 1)), held->seconds);

    double most = size_most_seconds(request, held);
    if (size->seconds > most)
        size->seconds =
            most > held->seconds || most >= TIME_MARGIN_MIN * evidence->summary->elapsed_seconds
                ? most
                : held->seconds;
}

// One thread has no bursts that fewer cores could slow.
bool has_time_for_fewer_cores(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    const struct size held = size_held(evidence);
    bool is_serial = summary->cpu_peak_cores <= SERIAL_CORES;

    FOR_EACH_NODE (node, summary)
        is_serial &= !node_worked(node) || (node->profile && node->profile->busy_threads == 1);
    return is_serial || isnan(held.seconds) ||
           size_most_seconds(&summary->request, &held) >= safe_seconds(summary);
}

// Under MaxMemPerCPU, Slurm would give back the CPUs that the memory takes.
static bool gets_its_cpus(const struct job_request *request, const struct size *size)
{
    double per_cpu =
        request->memory_unit == MEMORY_UNIT__PER_CPU
            ? size->memory_per_cpu
            : size->memory_per_node / (floor(size->tasks / size->nodes) * size->cpus_per_task);

    return size->exclusive || request->site.whole_nodes ||
           !(per_cpu > request->site.max_memory_per_cpu);
}

static struct size fit(const struct evidence *evidence, unsigned resizes,
                       const struct rule_limits limits[RULE_COUNT], const struct size *held)
{
    const struct summary *summary = evidence->summary;
    bool is_even = gpus_are_even(summary, held);
    bool may_change_memory =
        !isnan(held->memory_per_node) && !(summary->request.fixed & FIXED_MEMORY) &&
        (is_even || summary->request.memory_unit != MEMORY_UNIT__PER_GPU || resizes & RAISE_MEMORY);
    struct size size = *held;

    if (resizes & FIT_GPUS && is_even)
        fit_gpus(evidence, &size);
    if (resizes & FIT_CORES && is_even && !isnan(held->tasks)) {
        if (has_time_for_fewer_cores(evidence))
            size_fit_cores(evidence, held, &size);
        // The nodes that are left keep their memory too, unless there is a reason of its own.
        if (!size_cores_differ(held, &size) && size_drop_idle_nodes(evidence, held, &size))
            may_change_memory &=
                resizes & FIT_MEMORY && summary->request.memory_unit != MEMORY_UNIT__PER_CPU;
    }
    if (may_change_memory)
        size_fit_memory(evidence, resizes,
                        fmax(limits[RULE_OUT_OF_MEMORY].threshold, MEMORY_MARGIN), held, &size);
    if (!isnan(held->seconds))
        fit_time(evidence, resizes,
                 fmax(limits[RULE_TIME_LIMIT_REACHED].threshold, TIME_MARGIN_MIN), held, &size);
    return size;
}

struct size size_fit(const struct evidence *evidence, unsigned resizes,
                     const struct rule_limits limits[RULE_COUNT])
{
    const struct size held = size_held(evidence);

    if (evidence->summary->request.source == REQUEST_UNKNOWN)
        return held;

    const struct size size = fit(evidence, resizes, limits, &held);
    return size_cores_differ(&held, &size) && !gets_its_cpus(&evidence->summary->request, &size)
               ? fit(evidence, resizes & ~(unsigned)FIT_CORES, limits, &held)
               : size;
}
