// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/ledger.h"

#include <stdio.h>
#include <string.h>

// A job is shown as running this long after its start, at the latest.
#define FIRST_DELIVERY_MS (10 * SECOND_MS)

const char *step_label(uint32_t step_id)
{
    switch (step_id) {
    case STEP_BATCH:
        return "batch";
    case STEP_EXTERN:
        return "extern";
    case STEP_INTERACTIVE:
        return "interactive";
    default:
        return NULL;
    }
}

size_t ledger_size(uint32_t series_points)
{
    return offsetof(struct ledger, series) + series_size(series_points);
}

bool ledger_is_sound(const struct ledger *ledger, size_t size)
{
    const struct series *series = &ledger->series;

    return ledger->layout == LEDGER_LAYOUT && ledger->id != 0 &&
           size == ledger_size(series->capacity) && series->count <= series->capacity &&
           series->width_ms > 0 && ledger->step_count <= LEDGER_STEPS &&
           ledger->task_count <= LEDGER_TASKS && ledger->claim_size <= LEDGER_CLAIM_BYTES;
}

void ledger_init(struct ledger *ledger, uint32_t series_points, int64_t interval_ms,
                 int64_t wall_ms, int64_t monotonic_ms)
{
    ledger->layout = LEDGER_LAYOUT;
    ledger->revision = 1;
    ledger->delivery_due_ms = INT64_MAX;
    ledger->start_ms = ledger->end_ms = wall_ms;
    ledger->start_monotonic_ms = monotonic_ms;
    series_init(&ledger->series, series_points, wall_ms, interval_ms);
}

int64_t ledger_time(const struct ledger *ledger, int64_t monotonic_ms)
{
    return ledger->start_ms + monotonic_ms - ledger->start_monotonic_ms;
}

static void count(struct ledger *ledger, const struct values *change, int64_t from_ms,
                  int64_t to_ms)
{
    values_join(&ledger->totals, change);
    series_add(&ledger->series, from_ms, to_ms, change, ++ledger->revision);
    ledger->end_ms = MAX(ledger->end_ms, to_ms);
}

static struct ledger_step *listed_step(struct ledger *ledger, uint32_t id)
{
    for (uint32_t i = 0; i < ledger->step_count; i++)
        if (ledger->steps[i].id == id)
            return &ledger->steps[i];
    return NULL;
}

static void drop_tasks_of(struct ledger *ledger, uint32_t step_id)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ledger->task_count; i++)
        if (ledger->tasks[i].step_id != step_id)
            ledger->tasks[kept++] = ledger->tasks[i];
    ledger->tasks_cut += ledger->task_count - kept;
    ledger->task_count = kept;
}

// A step that failed is worth more than any that did not.
static bool is_less_notable(const struct ledger_step *a, const struct ledger_step *b)
{
    if ((a->wait_status != 0) != (b->wait_status != 0))
        return a->wait_status == 0;
    return a->totals.of[METRIC_CPU] < b->totals.of[METRIC_CPU];
}

static struct ledger_step *room_for_step(struct ledger *ledger)
{
    if (ledger->step_count < LEDGER_STEPS)
        return &ledger->steps[ledger->step_count++];

    struct ledger_step *least = NULL;
    for (struct ledger_step *step = ledger->steps; step < ledger->steps + LEDGER_STEPS; step++)
        if (step->ended && (!least || is_less_notable(step, least)))
            least = step;
    if (least)
        drop_tasks_of(ledger, least->id);
    ledger->steps_cut++;
    return least;
}

void ledger_begin_step(struct ledger *ledger, const struct ledger_step *step, int64_t interval_ms)
{
    series_narrow(&ledger->series, interval_ms, ledger->start_ms, step->start_ms,
                  ++ledger->revision);
    // The collector takes this node for idle, if it knows of it at all. Jobs start at any moment,
    // so their deliveries are spread out, although their ticks are not.
    if (ledger->steps_running == 0)
        ledger->delivery_due_ms =
            MIN(ledger->delivery_due_ms, step->start_ms + MIN(interval_ms, FIRST_DELIVERY_MS));
    if (ledger->steps_running == 0 && !ledger->has_extern_step) {
        // Nothing of the job ran here since the last step.
        struct values nothing = {.known = ledger->totals.known};
        count(ledger, &nothing, ledger->end_ms, step->start_ms);
    }
    if (step->id == STEP_EXTERN) {
        ledger->has_extern_step = true;
    } else {
        ledger->has_batch_step |= step->id == STEP_BATCH;
        ledger->steps_started++;
        ledger->steps_running++;
    }

    struct ledger_step *room = room_for_step(ledger);
    if (room)
        *room = *step;
}

void ledger_end_step(struct ledger *ledger, struct ledger_step *step, const int *wait_status)
{
    step->ended = true;
    step->has_wait_status = wait_status != NULL;
    step->wait_status = wait_status ? *wait_status : 0;
    ledger->revision++;
    ledger->steps_running -= step->id != STEP_EXTERN;
    if (step->id == STEP_BATCH) {
        ledger->has_batch_wait_status = step->has_wait_status;
        ledger->batch_wait_status = step->wait_status;
    }

    struct ledger_step *listed = listed_step(ledger, step->id);
    if (listed) {
        listed->ended = true;
        listed->has_wait_status = step->has_wait_status;
        listed->wait_status = step->wait_status;
    }
}

void ledger_count_step(struct ledger *ledger, struct ledger_step *step,
                       const struct values *reading, int64_t now_ms)
{
    // Another slurmstepd may have read this step since its own did.
    struct ledger_step *listed = listed_step(ledger, step->id);
    if (listed) {
        step->totals = listed->totals;
        step->read_ms = listed->read_ms;
    }

    struct values change = values_advance(&step->totals, reading), for_job = {0};
    FOR_EACH_METRIC (metric) {
        bool job_has_it = false;
        for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
            job_has_it |= values_has(&ledger->cgroups[c].last, metric);
        if (metrics[metric].kind == COUNTER && values_has(&change, metric) && !job_has_it)
            values_set(&for_job, metric, change.of[metric]);
    }
    count(ledger, &for_job, step->read_ms, now_ms);
    step->read_ms = MAX(step->read_ms, now_ms);
    if (listed)
        *listed = *step;
}

void ledger_count_job(struct ledger *ledger, enum controller controller, uint64_t inode,
                      struct values reading, const struct memory_reading *memory,
                      uint64_t largest_process, int64_t now_ms)
{
    struct job_cgroup *cgroup = &ledger->cgroups[controller];

    // A step reads the job's cgroup before its tasks start. So whatever a cgroup that is new to
    // this ledger has counted so far is Slurm's own doing, or an earlier attempt's.
    if (cgroup->inode != inode) {
        *cgroup = (struct job_cgroup){.inode = inode, .read_ms = now_ms, .last = reading};
        if (memory)
            ledger->memory = (struct memory_watch){.previous = *memory};
    }
    if (memory)
        memory_observe(&ledger->memory, memory, largest_process, &reading);

    struct values change = values_advance(&cgroup->last, &reading);
    count(ledger, &change, cgroup->read_ms, now_ms);
    cgroup->read_ms = now_ms;
}

static struct ledger_task *room_for_task(struct ledger *ledger, uint32_t step_id)
{
    if (!listed_step(ledger, step_id)) {
        ledger->tasks_cut++;
        return NULL;
    }
    if (ledger->task_count < LEDGER_TASKS)
        return &ledger->tasks[ledger->task_count++];

    struct ledger_task *least = NULL;
    for (struct ledger_task *task = ledger->tasks; task < ledger->tasks + LEDGER_TASKS; task++) {
        const struct ledger_step *step = listed_step(ledger, task->step_id);
        if (step && step->ended && (!least || task->cpu < least->cpu))
            least = task;
    }
    ledger->tasks_cut++;
    return least;
}

void ledger_count_task(struct ledger *ledger, uint32_t step_id, uint32_t task_id,
                       const struct values *totals, bool is_new)
{
    struct ledger_task *task = is_new ? room_for_task(ledger, step_id) : NULL;

    for (uint32_t i = 0; !is_new && !task && i < ledger->task_count; i++)
        if (ledger->tasks[i].step_id == step_id && ledger->tasks[i].id == task_id)
            task = &ledger->tasks[i];
    if (!task)
        return;
    *task = (struct ledger_task){
        .step_id = step_id,
        .id = task_id,
        .has_cpu = values_has(totals, METRIC_CPU),
        .cpu = totals->of[METRIC_CPU],
        .has_memory = values_has(totals, METRIC_MEMORY_PEAK),
        .memory_peak = totals->of[METRIC_MEMORY_PEAK],
    };
    ledger->revision++;
}

void ledger_note_not_measured(struct ledger *ledger, const char *reason)
{
    const size_t size = sizeof ledger->not_measured[0];

    for (size_t i = 0; i < LEDGER_REASONS; i++) {
        if (!ledger->not_measured[i][0])
            snprintf(ledger->not_measured[i], size, "%s", reason);
        if (strncmp(ledger->not_measured[i], reason, size - 1) == 0)
            return;
    }
}

void ledger_set_claim(struct ledger *ledger, const Record *claim)
{
    ledger->revision++;
    if (record__get_packed_size(claim) <= sizeof ledger->claim)
        ledger->claim_size = (uint32_t)record__pack(claim, ledger->claim);
}
