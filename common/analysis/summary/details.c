// SPDX-License-Identifier: GPL-2.0-or-later
// Steps, tasks, processes and cores.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"
#include "common/util/utf8.h"
#include "common/wire/buckets.h"
#include "common/wire/pace.h"

// What the node's own daemons and interrupts may take of the job's cores before they count as
// shared.
#define FOREIGN_CORES 0.25
#define FOREIGN_SHARE 0.03
#define FOREIGN_SECONDS 2

int list_reserve(struct arena *arena, struct list *list, size_t count, size_t size)
{
    *list = (struct list){arena_array(arena, count, size), 0};
    return list->items ? 0 : -1;
}

static const char *step_name(struct arena *arena, uint32_t id)
{
    char number[16];
    snprintf(number, sizeof number, "%u", id);
    return step_label(id) ? step_label(id) : arena_strdup(arena, number);
}

static int add_tasks(struct arena *arena, const Step *message, struct step_summary *step)
{
    if (list_reserve(arena, &step->tasks, message->n_tasks, sizeof(struct task_summary)) < 0)
        return -1;
    for (size_t i = 0; i < message->n_tasks; i++) {
        struct values totals = values_decode(message->tasks[i]->totals);
        *LIST_ADD(&step->tasks, struct task_summary) = (struct task_summary){
            step->step, message->tasks[i]->id, values_shown(&totals, METRIC_CPU),
            values_shown(&totals, METRIC_MEMORY_PEAK)};
    }
    return 0;
}

static int add_step(struct arena *arena, const Report *report, const Step *message,
                    const char *job_name, struct list *steps)
{
    struct step_summary *step = LIST_ADD(steps, struct step_summary);
    struct values totals = values_decode(message->totals);
    const char *given = utf8_repair(arena, message->given_name);
    // Without srun -J, a step inherits the job's name, and Slurm calls it after its program.
    bool is_named = given && job_name && strcmp(given, job_name) != 0;

    *step = (struct step_summary){
        .step = step_name(arena, message->id),
        .name = is_named ? given : utf8_repair(arena, message->program),
        .start_time = report_time(report, message->start_ms),
        .end_time = message->has_end_ms ? report_time(report, message->end_ms) : NAN,
        .elapsed_seconds = to_seconds((message->has_end_ms ? message->end_ms : report->end_ms) -
                                      message->start_ms),
        .cpu_seconds = values_shown(&totals, METRIC_CPU),
        .cpu_user_seconds = values_shown(&totals, METRIC_CPU_USER),
        .cpu_system_seconds = values_shown(&totals, METRIC_CPU_SYSTEM),
        .memory_peak_bytes = values_shown(&totals, METRIC_MEMORY_PEAK),
        .oom_kills = values_shown(&totals, METRIC_OOM_KILLS),
        .lost = message->lost,
    };
    split_wait_status(message->has_wait_status ? &message->wait_status : NULL, &step->exit_code,
                      &step->signal);
    return add_tasks(arena, message, step);
}

// The column counts milliseconds of CPU time.
static int add_cpu_points(struct arena *arena, const Report *report, const Series *series,
                          uint32_t column, struct span covered, double owner, struct list *points)
{
    if (list_reserve(arena, points, buckets_count(series), sizeof(struct cpu_point)) < 0)
        return -1;
    for (size_t i = 0; i < buckets_count(series); i++) {
        struct span span;
        if (!buckets_span(series, i, covered, &span))
            continue;
        int64_t ms = span.to_ms - span.from_ms;
        *LIST_ADD(points, struct cpu_point) =
            (struct cpu_point){owner, report_time(report, span.from_ms), to_seconds(ms),
                               to_4_places(buckets_value(series, i, column) / (double)ms)};
    }
    return 0;
}

// One reading sees all of a step's processes at the same moment. If those that live on are too
// small to be listed, only the age tells: the outline's buckets are at least an interval wide.
static bool has_ended(const Report *report, const Process *process)
{
    const Series *outline = report->profile ? report->profile->outline : NULL;
    bool step_runs = false;

    for (size_t i = 0; i < report->n_steps; i++)
        step_runs |= report->steps[i]->id == process->step_id && !report->steps[i]->has_end_ms;
    for (size_t i = 0; step_runs && i < report->n_processes; i++)
        if (report->processes[i]->step_id == process->step_id &&
            report->processes[i]->seen_ms > process->seen_ms)
            return true;
    return !step_runs || process->state == 'Z' ||
           (report->processes_cut && outline &&
            (report->end_ms - process->seen_ms - SCAN_GAP_MAX_MS) / 2 > outline->width_ms);
}

static int add_process(struct arena *arena, const Report *report, const Process *message,
                       bool with_series, struct list *processes)
{
    struct process_summary *process = LIST_ADD(processes, struct process_summary);
    const char state[] = {(char)message->state, '\0'};
    int64_t age_ms = message->seen_ms - message->start_ms;

    *process = (struct process_summary){
        .pid = message->pid,
        .name = utf8_repair(arena, message->name),
        .step = step_name(arena, message->step_id),
        .state = utf8_repair(arena, state),
        .allowed_cpus = utf8_repair(arena, message->allowed_cpus),
        .start_time = report_time(report, message->start_ms),
        .last_seen_time = report_time(report, message->seen_ms),
        .ended = has_ended(report, message),
        .threads = message->threads,
        .cpu_seconds = to_seconds((int64_t)message->cpu_ms),
        // The kernel counts in hundredths of a second, too coarse for a shorter life.
        .cpu_cores =
            age_ms >= SECOND_MS / 2 ? to_4_places((double)message->cpu_ms / (double)age_ms) : NAN,
        .resident_peak_bytes = (double)message->resident_bytes,
        .virtual_peak_bytes = (double)message->virtual_bytes,
    };
    return add_cpu_points(arena, report, with_series ? message->cpu_series : NULL, 0,
                          (struct span){MAX(message->start_ms, 0), message->seen_ms}, message->pid,
                          &process->series);
}

bool cores_are_shared(const struct node_summary *node)
{
    double foreign = -node_total(node, METRIC_CPU), allowed = FOREIGN_SECONDS;

    for (size_t i = 0; i < node->report_count; i++) {
        const Cores *cores = node->reports[i]->cores;
        for (size_t core = 0; cores && core < cores->n_busy_ms; core++)
            foreign += to_seconds((int64_t)cores->busy_ms[core]);
        if (cores)
            allowed += to_seconds(cores->to_ms - cores->from_ms) *
                       fmax(FOREIGN_CORES, FOREIGN_SHARE * (double)cores->n_cpus);
    }
    return foreign > allowed;
}

static int add_cores(struct arena *arena, const Report *report, bool with_series, struct list *list)
{
    const Cores *cores = report->cores;
    const Series *series = with_series ? cores->series : NULL;
    const struct span covered = {cores->from_ms, cores->to_ms};

    // The kernel counts in hundredths of a second, too coarse for less than one.
    for (uint32_t i = 0;
         covered.to_ms - covered.from_ms >= SECOND_MS && i < MIN(cores->n_cpus, cores->n_busy_ms);
         i++) {
        struct core_summary *core = LIST_ADD(list, struct core_summary);
        core->cpu = cores->cpus[i];
        core->busy_seconds = to_seconds((int64_t)cores->busy_ms[i]);
        core->covered_seconds = to_seconds(covered.to_ms - covered.from_ms);
        core->utilization = to_4_places(core->busy_seconds / core->covered_seconds);
        if (add_cpu_points(arena, report, series, i, covered, core->cpu, &core->series) < 0)
            return -1;
    }
    return 0;
}

static int by_start(const void *left, const void *right)
{
    const Step *a = *(const Step *const *)left, *b = *(const Step *const *)right;
    return a->start_ms != b->start_ms ? COMPARE(a->start_ms, b->start_ms) : COMPARE(a->id, b->id);
}

static int add_report(struct arena *arena, Report *report, const char *job_name, bool with_series,
                      struct node_summary *node)
{
    if (report->n_steps > 0)
        qsort(report->steps, report->n_steps, sizeof(void *), by_start);
    for (size_t i = 0; i < report->n_steps; i++)
        if (add_step(arena, report, report->steps[i], job_name, &node->steps) < 0)
            return -1;
    for (size_t i = 0; i < report->n_processes; i++)
        if (add_process(arena, report, report->processes[i], with_series, &node->processes) < 0)
            return -1;
    return 0;
}

static int add_lists(struct arena *arena, struct node_summary *node, const char *job_name,
                     bool with_series)
{
    const Report *with_cores = NULL; // of several ledgers, the one that watched longest
    size_t steps = 0, processes = 0;

    for (size_t i = 0; i < node->report_count; i++) {
        const Report *report = node->reports[i];
        steps += report->n_steps;
        processes += report->n_processes;
        if (report->cores && (!with_cores || report->end_ms > with_cores->end_ms))
            with_cores = report;
    }
    if (list_reserve(arena, &node->steps, steps, sizeof(struct step_summary)) < 0 ||
        list_reserve(arena, &node->processes, processes, sizeof(struct process_summary)) < 0 ||
        list_reserve(arena, &node->cores, with_cores ? with_cores->cores->n_cpus : 0,
                     sizeof(struct core_summary)) < 0 ||
        summarize_programs(arena, node) < 0)
        return -1;
    for (size_t i = 0; i < node->report_count; i++)
        if (add_report(arena, node->reports[i], job_name, with_series, node) < 0)
            return -1;
    return with_cores && !cores_are_shared(node)
               ? add_cores(arena, with_cores, with_series, &node->cores)
               : 0;
}

int summarize_lists(struct arena *arena, struct node_summary *node, const char *job_name)
{
    return add_lists(arena, node, job_name, false);
}

int summarize_details(struct arena *arena, struct node_summary *node, const char *job_name)
{
    return add_lists(arena, node, job_name, true) < 0 ? -1 : summarize_gpu_series(arena, node);
}
