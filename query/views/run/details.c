// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of steps, tasks, processes and cores.
#include <stdlib.h>
#include <string.h>

#include "query/base/die.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/run/parts.h"

static bool is_chosen(const char *step, const char *chosen)
{
    return !chosen || (step && strcasecmp(step, chosen) == 0);
}

static void finish_or_say_none(struct table *table, size_t count, const char *what)
{
    table_finish(table);
    if (count > 0)
        return;
    output_gap(table->out);
    output_write(table->out, TEXT_LINE, "No %s were measured.", what);
}

// A step, over all its nodes.
struct whole_step {
    struct step_summary sum;
    double nodes;
};

static int by_step(const void *left, const void *right)
{
    return strverscmp(((const struct whole_step *)left)->sum.step,
                      ((const struct whole_step *)right)->sum.step);
}

static int named_steps_first(const void *left, const void *right)
{
    const struct whole_step *a = left, *b = right;
    bool is_a_numbered = *a->sum.step <= '9', is_b_numbered = *b->sum.step <= '9';
    return is_a_numbered != is_b_numbered ? COMPARE(is_a_numbered, is_b_numbered)
                                          : by_step(left, right);
}

static void join_step(struct whole_step *whole, const struct step_summary *part)
{
    struct step_summary *sum = &whole->sum;

    whole->nodes++;
    sum->start_time = fmin(sum->start_time, part->start_time);
    sum->elapsed_seconds = fmax(sum->elapsed_seconds, part->elapsed_seconds);
    sum->cpu_seconds += part->cpu_seconds;
    sum->memory_peak_bytes += part->memory_peak_bytes;
    sum->oom_kills += part->oom_kills;
    sum->lost |= part->lost;
    if (!(sum->exit_code + sum->signal > 0) && !(part->exit_code + part->signal == 0)) {
        sum->exit_code = part->exit_code;
        sum->signal = part->signal;
    }
}

static struct text ending_of(const struct step_summary *step)
{
    if (step->lost)
        return format_text("lost");
    if (step->oom_kills > 0)
        return format_text("out of memory");
    if (step->signal > 0)
        return format_text("signal %.0f", step->signal);
    return isnan(step->exit_code) ? format_text("-")
                                  : format_text("exit code %.0f", step->exit_code);
}

void show_steps(struct output *out, const struct run_result *run, const char *chosen)
{
    struct table table = TABLE_OF(out, "Step", "Name", ">Nodes", ">Start", ">Elapsed", ">CPU time",
                                  ">Memory peak", "Ending");
    struct buffer parts = {0};

    FOR_EACH_NODE (node, run->summary) {
        for (size_t i = 0; i < node->steps.count; i++) {
            const struct whole_step part = {((const struct step_summary *)node->steps.items)[i], 1};
            if (part.sum.step && is_chosen(part.sum.step, chosen))
                MUST_APPEND(&parts, part);
        }
    }
    struct whole_step *steps = (struct whole_step *)parts.bytes;
    size_t count = parts.size / sizeof *steps;
    if (count > 0)
        qsort(steps, count, sizeof *steps, named_steps_first);
    for (size_t first = 0, next = 1; first < count; first = next++) {
        const struct step_summary *step = &steps[first].sum;
        for (; next < count && by_step(&steps[first], &steps[next]) == 0; next++)
            join_step(&steps[first], &steps[next].sum);
        TABLE_ADD(&table, step->step, printable(run->arena, step->name, CELL_CHARACTERS),
                  format_number(steps[first].nodes).chars,
                  format_duration(fmax(step->start_time - run->summary->start_time, 0)).chars,
                  format_duration(step->elapsed_seconds).chars,
                  format_duration(step->cpu_seconds).chars,
                  format_size(step->memory_peak_bytes).chars, ending_of(step).chars);
    }
    finish_or_say_none(&table, count, chosen ? "steps of that name" : "steps");
    buffer_free(&parts);
}

void show_tasks(struct output *out, const struct run_result *run, const char *chosen)
{
    struct table table =
        TABLE_OF(out, "Node", "Step", ">Task", ">CPU time", ">Cores busy", ">Memory peak");
    size_t count = 0;

    FOR_EACH_NODE (node, run->summary) {
        const char *name = node_cell(out, run->arena, node);
        const struct step_summary *steps = node->steps.items;
        for (const struct step_summary *step = steps; step < steps + node->steps.count; step++) {
            const struct task_summary *tasks = step->tasks.items;
            for (size_t i = 0; is_chosen(step->step, chosen) && i < step->tasks.count; i++, count++)
                TABLE_ADD(&table, name, step->step, format_number(tasks[i].task).chars,
                          format_duration(tasks[i].cpu_seconds).chars,
                          format_number(tasks[i].cpu_seconds / step->elapsed_seconds).chars,
                          format_size(tasks[i].memory_peak_bytes).chars);
        }
    }
    finish_or_say_none(&table, count, "tasks");
}

struct placed_process {
    const struct process_summary *process;
    const char *node;
    bool is_gone; // it has ended, and the job goes on
};

static int busier_first(const void *left, const void *right)
{
    const struct placed_process *first = left, *second = right;
    const struct process_summary *a = first->process, *b = second->process;

    if (first->is_gone != second->is_gone)
        return COMPARE(first->is_gone, second->is_gone);
    return a->cpu_seconds != b->cpu_seconds ? COMPARE(b->cpu_seconds, a->cpu_seconds)
                                            : COMPARE(a->pid, b->pid);
}

void show_processes(struct output *out, const struct run_result *run, const char *chosen)
{
    struct table table = TABLE_OF(out, "Node", ">PID", "Process", "Step", ">Threads", ">CPU time",
                                  ">Cores busy", ">Memory", "CPUs");
    struct buffer all = {0};
    bool is_live = summary_is_live(run->summary);

    FOR_EACH_NODE (node, run->summary) {
        const char *name = node_cell(out, run->arena, node);
        for (size_t i = 0; i < node->processes.count; i++) {
            const struct process_summary *process =
                (const struct process_summary *)node->processes.items + i;
            const struct placed_process placed = {process, name, is_live && process->ended};
            if (is_chosen(placed.process->step, chosen))
                MUST_APPEND(&all, placed);
        }
    }
    struct placed_process *list = (struct placed_process *)all.bytes;
    size_t count = all.size / sizeof *list;
    if (count > 0)
        qsort(list, count, sizeof *list, busier_first);
    for (size_t i = 0; i < count; i++) {
        const struct process_summary *process = list[i].process;
        TABLE_ADD(&table, list[i].node, format_number(process->pid).chars,
                  printable(run->arena, process->name, SIZE_MAX),
                  printable(run->arena, process->step, SIZE_MAX),
                  format_number(process->threads).chars,
                  // It may have gone on after the last reading that saw it.
                  format_text("%s%s", process->ended || !is_live ? "at least " : "",
                              format_duration(process->cpu_seconds).chars)
                      .chars,
                  list[i].is_gone ? "ended" : format_number(process->cpu_cores).chars,
                  format_size(process->resident_peak_bytes).chars,
                  printable(run->arena, process->allowed_cpus, SIZE_MAX));
    }
    finish_or_say_none(&table, count, "processes");
    buffer_free(&all);
}

void show_cores(struct output *out, const struct run_result *run)
{
    struct table table = TABLE_OF(out, "Node", ">CPU", ">Busy time", ">Busy", "");
    size_t count = 0;

    FOR_EACH_NODE (node, run->summary) {
        const char *name = node_cell(out, run->arena, node);
        const struct core_summary *cores = node->cores.items;
        for (size_t i = 0; i < node->cores.count; i++, count++)
            TABLE_ADD(&table, name, format_number(cores[i].cpu).chars,
                      format_duration(cores[i].busy_seconds).chars,
                      format_percent(cores[i].utilization).chars,
                      table_bar(&table, cores[i].utilization).chars);
    }
    finish_or_say_none(&table, count, "single cores");
}
