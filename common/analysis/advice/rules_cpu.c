// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/rules.h"
#include "common/analysis/advice/size.h"
#include "common/analysis/summary/format.h"

#define SERIAL_CORES_MIN 0.5
#define SERIAL_CORES_MAX 1.3
#define IDLE_PEAK_CORES 0.05
#define PARALLEL_CORES_MIN 2.5

// The share of the job's CPU time that a step must have used for a rule to judge the job by it.
#define MAIN_SHARE 0.5

// Nothing where the figures would count CPUs that the job did not ask for.
static struct text unused_text(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    double held = summary->cpu_measured_seconds, unit = held >= 2 * 3600 ? 3600 : 60;
    if (evidence->extra_cpus != EXTRA_NONE)
        return (struct text){""};
    return format_text(": %s of %s core-%s went unused",
                       format_number(summary->cpu_unused_seconds / unit).chars,
                       format_number(held / unit).chars, unit == 60 ? "minutes" : "hours");
}

// Steps that take turns on cores that are all busy are a task farm.
const char *check_queued_steps(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double at_once = 0;

    FOR_EACH_NODE (node, summary)
        at_once += !node->profile                  ? 0
                   : node->profile->has_most_tasks ? (double)node->profile->most_tasks
                                                   : NAN;
    if (!habits_have(&evidence->habits, TRAIT_QUEUED_STEP) ||
        !(at_once < threshold * summary_tasks_asked(summary)))
        return NULL;
    return arena_printf(
        evidence->arena,
        "Its steps waited for each other, and only %.0f of its %.0f tasks ran at once. A "
        "step takes all of --mem unless it names its own: ask for --mem-per-cpu instead, "
        "and give each srun --exact.",
        at_once, summary_tasks_asked(summary));
}

const char *check_missing_srun(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    struct size held = size_held(evidence);
    double steps = 0, peers = 0;

    FOR_EACH_NODE (node, summary) {
        steps += fmax(node->step_count, 0);
        peers += node->profile ? node->profile->peers : 0;
    }
    // Any other program would only be run several times over.
    if (!habits_have(&evidence->habits, TRAIT_MPI) || !summary->is_batch || steps != 1 ||
        evidence->busy_nodes > 1 || peers >= held.tasks || summary_is_gpu_work(summary) ||
        !(held.tasks > 1) || !(summary->cpu_peak_cores <= threshold * held.cpus_per_task) ||
        !(summary->cpu_peak_cores >= SERIAL_CORES_MIN))
        return NULL;
    return arena_printf(evidence->arena,
                        "It asked for %.0f tasks, but the script started no step, and its MPI "
                        "program kept only %s busy. Is srun or mpirun missing before it?",
                        held.tasks, format_cores(summary->cpu_peak_cores).chars);
}

const char *check_idle_nodes(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    struct node_list idle = {arena_array(evidence->arena, summary->node_count, sizeof(char *)), 0};
    double busiest = 0;

    FOR_EACH_NODE (node, summary)
        busiest = fmax(busiest, node->cpu_efficiency);
    FOR_EACH_NODE (node, summary) {
        // The batch node may do nothing but launch the steps.
        bool only_waited = node->cpu_efficiency < threshold * busiest &&
                           !summary_is_gpu_work(summary) &&
                           summary->cpu_peak_cores >= SERIAL_CORES_MIN;
        if (idle.names && ((node->step_count == 0 && !node_worked(node)) || only_waited))
            idle.names[idle.count++] = node->name;
    }
    if (idle.count == 0 || idle.count == summary->node_count)
        return NULL;
    return arena_printf(evidence->arena,
                        "%zu of %zu nodes did no work: %s. A program spans nodes only if it is "
                        "written to, as with MPI.",
                        idle.count, summary->node_count,
                        format_name(evidence->arena, node_list_compress(evidence->arena, idle)));
}

const char *check_unbalanced_tasks(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    const Profile *busiest = NULL;
    double tasks = 0, sum = 0, least = INFINITY;

    FOR_EACH_NODE (node, summary)
        if (node->profile && node->profile->has_main_step &&
            (!busiest || node->profile->busiest_task_cpu_ms > busiest->busiest_task_cpu_ms))
            busiest = node->profile;
    FOR_EACH_NODE (node, summary) {
        if (!busiest || !node->profile || !node->profile->has_main_step ||
            node->profile->main_step != busiest->main_step)
            continue;
        tasks += node->profile->main_tasks;
        sum += (double)node->profile->main_cpu_ms / 1000;
        least = fmin(least, (double)node->profile->idlest_task_cpu_ms / 1000);
    }
    double most = busiest ? (double)busiest->busiest_task_cpu_ms / 1000 : NAN;
    if (!busiest || summary_is_gpu_work(summary) || !(sum / tasks < threshold * most) ||
        most < SERIAL_CORES_MIN * (double)busiest->main_ms / 1000 ||
        sum < MAIN_SHARE * values_shown(&summary->totals, METRIC_CPU))
        return NULL;
    return arena_printf(
        evidence->arena,
        "The %.0f tasks of step %u were unbalanced: the busiest used %s of CPU time, "
        "the idlest %s. All wait for the busiest, so share the work out evenly.",
        tasks, busiest->main_step, format_duration(most).chars, format_duration(least).chars);
}

const char *check_serial_phase(const struct evidence *evidence, double threshold)
{
    double serial = 0, most = 0;

    for (int slice = 0; slice < SLICES; slice++) {
        double cores = evidence->slices[slice];
        serial += cores >= SERIAL_CORES_MIN && cores <= SERIAL_CORES_MAX;
        most = fmax(most, cores);
    }
    if (!evidence->has_shape || summary_is_gpu_work(evidence->summary) ||
        most < PARALLEL_CORES_MIN || serial < threshold * SLICES)
        return NULL;
    return arena_printf(
        evidence->arena,
        "For about %s one core worked alone; at other times up to %s did. That part could be a "
        "smaller job of its own.",
        evidence_stretch(evidence, serial / SLICES).chars, format_cores(most).chars);
}

static bool has_spare_cores(const struct evidence *evidence)
{
    return evidence->is_all_measured && !evidence->summary->resized &&
           !summary_is_gpu_work(evidence->summary) &&
           evidence->cores >= cores_needed(evidence) + 1 &&
           evidence->cores > (double)evidence->summary->node_count;
}

const char *check_serial_program(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;

    FOR_EACH_NODE (node, summary)
        if (node->profile && MAX(node->profile->peers, node->profile->most_tasks) > 1)
            return NULL;
    if (!has_spare_cores(evidence) || evidence->busy_nodes > 1 ||
        !(summary->cpu_peak_cores <= threshold) ||
        !(summary->cpu_efficiency * summary->cpus >= SERIAL_CORES_MIN))
        return NULL;
    return arena_printf(evidence->arena,
                        "Only one of %.0f cores was ever busy%s. The program is serial, or was "
                        "not told to use threads.",
                        evidence->cores, unused_text(evidence).chars);
}

const char *check_too_many_cores(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;

    if (!has_spare_cores(evidence) || !(summary->cpu_peak_cores < threshold * evidence->cores))
        return NULL;
    return arena_printf(evidence->arena, "At its busiest it used %s of its %.0f cores%s.",
                        summary->cpu_peak_cores < IDLE_PEAK_CORES
                            ? "hardly any"
                            : format_number(round(10 * summary->cpu_peak_cores) / 10).chars,
                        evidence->cores, unused_text(evidence).chars);
}
