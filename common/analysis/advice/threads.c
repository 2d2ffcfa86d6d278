// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/threads.h"

#include "common/analysis/advice/size.h"

#define SATURATED_SHARE 0.8

// Threads wait for CPUs if they stall for this share of the time. Without the kernel's stall times,
// they do if there are this many involuntary context switches for each CPU second.
#define WAITING_SHARE 0.25
#define WAITING_SWITCH_RATE 25

// The share of the job's CPU time that the busy processes must have used for a rule to judge the
// job by them. It is low, as their figures end at their last reading.
#define SEEN_SHARE 0.25

// How many processes share a node's CPUs, and so each start that many threads.
static double processes_on(const struct node_summary *node)
{
    return node->profile ? MAX(MAX(node->profile->peers, node->profile->most_tasks), 1) : 1;
}

static const struct node_summary *busiest_node(const struct summary *summary)
{
    const struct node_summary *busiest = summary->nodes;

    FOR_EACH_NODE (node, summary)
        busiest = node->cpu_peak_cores > busiest->cpu_peak_cores ? node : busiest;
    return busiest;
}

// The threads that each process has room for.
static double room_for_threads(const struct evidence *evidence, const struct node_summary *node)
{
    const struct summary *summary = evidence->summary;
    double share =
        evidence->extra_cpus == EXTRA_NONE ? 1 : summary_cpus_asked(summary) / summary->cpus;

    return fmax(floor(node->cpus * share / processes_on(node)), 1);
}

size_t thread_lines(const struct evidence *evidence, struct text lines[THREAD_VARIABLE_COUNT])
{
    const struct habits *habits = &evidence->habits;
    double room = room_for_threads(evidence, busiest_node(evidence->summary));
    uint32_t variables = habits->thread_variables ? habits->thread_variables : 1;
    // Slurm sets its variable only for a job that has the option.
    bool has_variable =
        request_gives(&evidence->summary->request, OPT_CPUS_PER_TASK) &&
        room <= evidence->summary->request.cpus_per_task * evidence->threads_per_core &&
        room >= evidence->summary->request.cpus_per_task;
    struct text value =
        has_variable ? format_text("$SLURM_CPUS_PER_TASK") : format_text("%.0f", room);
    size_t count = 0;

    if (habits->thread_count == room ||
        !(habits->thread_count > room || habits_have(habits, TRAIT_THREAD_POOL)))
        return 0;
    for (size_t i = 0; i < THREAD_VARIABLE_COUNT; i++)
        if (variables >> i & 1)
            lines[count++] = format_text("export %s=%s", thread_variables[i], value.chars);
    return count;
}

static bool waits_for_cpus(const struct node_summary *node, double share)
{
    double stall = node_share(node, METRIC_CPU_STALL);
    return isnan(stall) ? node_total(node, METRIC_FORCED_SWITCHES) >=
                              WAITING_SWITCH_RATE * node_total(node, METRIC_CPU)
                        : stall >= share;
}

const char *check_bad_binding(const struct evidence *evidence, double threshold)
{
    FOR_EACH_NODE (node, evidence->summary) {
        const Profile *profile = node->profile;
        if (!profile || !profile->has_busy_cpus_allowed)
            continue;
        double allowed = profile->busy_cpus_allowed;
        if (allowed < fmin(profile->busy_threads, node->cpus / evidence->threads_per_core) &&
            node->cpu_peak_cores >= SATURATED_SHARE * allowed && waits_for_cpus(node, threshold) &&
            (double)profile->busy_cpu_ms >= SEEN_SHARE * 1000 * node_total(node, METRIC_CPU))
            return arena_printf(
                evidence->arena,
                "%u threads were bound to %s of the job's %.0f%s, and queued there. "
                "Check the binding: srun -c and --cpu-bind, mpirun --bind-to, "
                "taskset, OMP_PLACES.",
                profile->busy_threads, format_count(allowed, "CPU").chars, node->cpus,
                evidence_place(evidence, node));
    }
    return NULL;
}

const char *check_too_many_threads(const struct evidence *evidence, double threshold)
{
    double threads_per_cpu = evidence->summary->request.site.threads_per_cpu;
    struct text lines[THREAD_VARIABLE_COUNT];
    const char *remedy =
        thread_lines(evidence, lines) > 0
            ? "Give it a thread for each CPU, or ask for more CPUs."
            : "Set the program's threads to $SLURM_CPUS_PER_TASK, or ask for more CPUs.";

    FOR_EACH_NODE (node, evidence->summary) {
        double threads = node->profile ? (double)node->profile->busy_threads : NAN;
        double stall = node_share(node, METRIC_CPU_STALL);
        if (node->cpu_efficiency >= threshold * threads_per_cpu)
            return arena_printf(evidence->arena,
                                "It kept %s busy%s, but had asked for %.0f, so it took other jobs' "
                                "share. %s",
                                format_cores(node->cpu_efficiency * node->cpus).chars,
                                evidence_place(evidence, node), node->cpus, remedy);
        if (threads > threshold * node->cpus * threads_per_cpu &&
            node->cpu_peak_cores >= SATURATED_SHARE * node->cpus &&
            waits_for_cpus(node, WAITING_SHARE))
            return arena_printf(
                evidence->arena, "%.0f threads shared %s%s, and some were waiting for a CPU%s. %s",
                threads, format_count(node->cpus, "CPU").chars, evidence_place(evidence, node),
                isnan(stall)
                    ? ""
                    : format_text(" %s of the time", format_percent(fmin(stall, 1)).chars).chars,
                remedy);
    }
    return NULL;
}

static const char *first_variable(const struct habits *habits)
{
    for (size_t i = 0; i < THREAD_VARIABLE_COUNT; i++)
        if (habits->thread_variables >> i & 1)
            return thread_variables[i];
    return thread_variables[0];
}

// Many sites set such a variable to 1 for all, so the program must be one that heeds it.
const char *check_too_few_threads(const struct evidence *evidence, double threshold)
{
    const struct habits *habits = &evidence->habits;
    struct text lines[THREAD_VARIABLE_COUNT];

    if (habits->thread_count == 0 || evidence->summary->node_count == 0 ||
        summary_is_gpu_work(evidence->summary) || thread_lines(evidence, lines) == 0)
        return NULL;

    const struct node_summary *node = busiest_node(evidence->summary);
    double cores = floor(room_for_threads(evidence, node) / evidence->threads_per_core);
    double allowed = habits->thread_count * processes_on(node);
    // A pool of workers, or tasks that were never started, are another matter.
    if (cores < 2 * habits->thread_count ||
        processes_on(node) * evidence->busy_nodes != summary_tasks_asked(evidence->summary) ||
        !(node->cpu_peak_cores >= threshold * allowed) ||
        cores_to_hold(node->cpu_peak_cores) > allowed)
        return NULL;
    return arena_printf(
        evidence->arena,
        "%s was %u, so %s used only %u of its %.0f cores. If that is meant, ask for "
        "fewer.",
        first_variable(habits), habits->thread_count,
        allowed > habits->thread_count ? "each task" : "it", habits->thread_count, cores);
}
