// SPDX-License-Identifier: GPL-2.0-or-later
// Copies a ledger into a Report.
#include "common/model/ledger.h"

static Task *encode_task(struct arena *arena, const struct ledger_task *task)
{
    struct values totals = {0};
    if (task->has_cpu)
        values_set(&totals, METRIC_CPU, task->cpu);
    if (task->has_memory)
        values_set(&totals, METRIC_MEMORY_PEAK, task->memory_peak);

    Task *message = arena_message(arena, &task__descriptor);
    if (!message || !(message->totals = values_encode(arena, &totals)))
        return NULL;
    message->id = task->id;
    return message;
}

static int encode_tasks(struct arena *arena, const struct ledger *ledger, Step *step)
{
    size_t count = 0;
    for (uint32_t i = 0; i < ledger->task_count; i++)
        count += ledger->tasks[i].step_id == step->id;
    if (!(step->tasks = arena_array(arena, count, sizeof(void *))))
        return -1;
    for (uint32_t i = 0; i < ledger->task_count; i++)
        if (ledger->tasks[i].step_id == step->id &&
            !(step->tasks[step->n_tasks++] = encode_task(arena, &ledger->tasks[i])))
            return -1;
    return 0;
}

static Step *encode_step(struct arena *arena, const struct ledger *ledger,
                         const struct ledger_step *step)
{
    Step *message = arena_message(arena, &step__descriptor);
    if (!message || !(message->totals = values_encode(arena, &step->totals)))
        return NULL;
    message->id = step->id;
    message->name = step->name[0] ? arena_strdup(arena, step->name) : NULL;
    message->start_ms = step->start_ms - ledger->start_ms;
    if (step->ended)
        SET_FIELD(message, end_ms, step->read_ms - ledger->start_ms);
    if (step->has_wait_status)
        SET_FIELD(message, wait_status, step->wait_status);
    return encode_tasks(arena, ledger, message) < 0 ? NULL : message;
}

static int encode_lists(struct arena *arena, const struct ledger *ledger, Report *report)
{
    report->steps = arena_array(arena, ledger->step_count, sizeof(void *));
    report->not_measured = arena_array(arena, LEDGER_REASONS, sizeof(char *));
    if (!report->steps || !report->not_measured)
        return -1;
    for (uint32_t i = 0; i < ledger->step_count; i++)
        if (!(report->steps[report->n_steps++] = encode_step(arena, ledger, &ledger->steps[i])))
            return -1;
    for (size_t i = 0; i < LEDGER_REASONS && ledger->not_measured[i][0]; i++)
        if (!(report->not_measured[report->n_not_measured++] =
                  arena_strdup(arena, ledger->not_measured[i])))
            return -1;
    return 0;
}

Report *ledger_report(struct arena *arena, const struct ledger *ledger, int64_t wall_ms,
                      int64_t monotonic_ms)
{
    Report *report = arena_message(arena, &report__descriptor);
    if (!report)
        return NULL;

    report->id = ledger->id;
    report->revision = ledger->revision;
    report->job_id = ledger->job_id;
    report->uid = ledger->uid;
    report->start_ms = ledger->start_ms;
    SET_FIELD(report, end_ms, ledger->end_ms - ledger->start_ms);
    SET_FIELD(report, clock_step_ms, wall_ms - ledger_time(ledger, monotonic_ms));
    SET_FIELD(report, steps_started, ledger->steps_started);
    SET_FIELD(report, steps_running, ledger->steps_running);
    SET_FIELD(report, has_batch_step, ledger->has_batch_step);
    SET_FIELD(report, steps_cut, ledger->steps_cut);
    SET_FIELD(report, tasks_cut, ledger->tasks_cut);
    if (ledger->has_batch_wait_status)
        SET_FIELD(report, batch_wait_status, ledger->batch_wait_status);
    if (ledger->memory_mib > 0)
        SET_FIELD(report, memory_mib, ledger->memory_mib);
    if (ledger->claim_size > 0)
        report->claim = arena_unpack(arena, &record__descriptor, ledger->claim, ledger->claim_size);

    report->node = arena_strdup(arena, ledger->node);
    report->totals = values_encode(arena, &ledger->totals);
    report->series =
        series_encode(arena, &ledger->series, ledger->acknowledged_revision, ledger->start_ms);
    if (!report->node || !report->totals || !report->series)
        return NULL;
    return encode_lists(arena, ledger, report) < 0 ? NULL : report;
}
