// SPDX-License-Identifier: GPL-2.0-or-later
// A ledger's steps and tasks.
#include "plugins/spank/ledger/ledger.h"

// A job is shown as running this long after its start, at the latest.
#define FIRST_DELIVERY_MS (10 * SECOND_MS)

// The page cache of a step that only writes a log grows by less in one interval.
#define BURST_BYTES (8 * MIB)

// These tell of the whole node, which goes on when the job does not.
#define NODE_METRICS (METRIC_BIT(METRIC_NODE_LOAD) | METRIC_BIT(METRIC_NODE_FREE))

struct ledger_step *ledger_find_step(struct ledger *ledger, uint32_t id)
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
    bool a_failed = a->wait_status != 0 || a->lost, b_failed = b->wait_status != 0 || b->lost;

    if (a_failed != b_failed)
        return b_failed;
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
    for (enum ledger_series which = 0; which < SERIES_COUNT; which++)
        series_narrow(ledger_series(ledger, which), ledger_series_width(which, interval_ms),
                      ledger->start_ms, step->start_ms, ++ledger->revision);
    // The collector takes this node for idle, if it knows of it at all. Jobs start at any moment,
    // so their deliveries are spread out, although their ticks are not.
    if (ledger->steps_running == 0)
        ledger->delivery_due_ms =
            MIN(ledger->delivery_due_ms, step->start_ms + MIN(interval_ms, FIRST_DELIVERY_MS));
    if (ledger->steps_running == 0 && !ledger->has_extern_step) {
        // Nothing of the job ran here since the last step.
        struct values nothing = {.known = ledger->totals.known & ~NODE_METRICS};
        ledger_count(ledger, &nothing, ledger->end_ms, step->start_ms);
    }
    ledger->interval_ms = interval_ms;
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

    struct ledger_step *listed = ledger_find_step(ledger, step->id);
    if (listed) {
        listed->ended = true;
        listed->has_wait_status = step->has_wait_status;
        listed->wait_status = step->wait_status;
        listed->failed_ms = step->failed_ms;
    }
}

void ledger_lose_step(struct ledger *ledger, struct ledger_step *listed)
{
    const struct values none = {.known = listed->scan.levels.known};

    ledger_count_levels(ledger, &listed->scan.levels, &none, listed->read_ms, listed->read_ms);
    listed->lost = true;
    ledger->steps_lost += listed->id != STEP_EXTERN;
    ledger_end_step(ledger, listed, NULL);
}

// Only a scan brings the I/O, which is that of all the time since the one before. But a burst that
// has just entered the page cache is of the last interval.
static void count_for_job(struct ledger *ledger, struct ledger_step *step, struct values *change,
                          uint64_t new_cache, int64_t now_ms)
{
    int64_t io_from_ms = step->io_read_ms;
    uint64_t all = change->known;

    if (all & IO_METRICS)
        step->io_read_ms = now_ms;
    if (all & IO_METRICS && io_from_ms > 0 && io_from_ms < step->read_ms) {
        uint64_t burst = new_cache >= BURST_BYTES ? new_cache : 0;
        struct values spread = values_only(change, IO_METRICS);
        FOR_EACH_METRIC (metric) {
            spread.of[metric] = less_or_0(spread.of[metric], burst);
            change->of[metric] -= spread.of[metric];
        }
        ledger_count(ledger, &spread, io_from_ms, now_ms);
    }
    ledger_count(ledger, change, step->read_ms, now_ms);
}

void ledger_count_step(struct ledger *ledger, struct ledger_step *step,
                       const struct values *reading, int64_t now_ms)
{
    // Another slurmstepd may have read this step since its own did.
    struct ledger_step *listed = ledger_find_step(ledger, step->id);
    if (listed) {
        step->totals = listed->totals;
        step->read_ms = listed->read_ms;
        step->io_read_ms = listed->io_read_ms;
        step->cache = listed->cache;
    }

    struct values change = values_advance(&step->totals, reading), for_job = {0};
    FOR_EACH_METRIC (metric) {
        bool job_has_it = false;
        for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
            job_has_it |= values_has(&ledger->cgroups[c].last, metric);
        // The job needed what its step did, though on v1 only the step may see its limit being hit.
        bool is_peak = metric == METRIC_MEMORY_PEAK || metric == METRIC_MEMORY_BOUND;
        if (values_has(&change, metric) &&
            (is_peak || (metrics[metric].kind == COUNTER && !job_has_it)))
            values_set(&for_job, metric, change.of[metric]);
    }
    uint64_t cache = values_has(reading, METRIC_CACHE) ? reading->of[METRIC_CACHE] : step->cache;
    count_for_job(ledger, step, &for_job, less_or_0(cache, step->cache), now_ms);
    step->cache = cache;
    step->read_ms = MAX(step->read_ms, now_ms);
    if (!listed)
        return;
    listed->totals = step->totals;
    listed->read_ms = step->read_ms;
    listed->io_read_ms = step->io_read_ms;
    listed->cache = step->cache;
    for (uint32_t i = 0; listed->is_one_task && i < ledger->task_count; i++)
        if (ledger->tasks[i].step_id == step->id)
            ledger_count_task(ledger, step->id, ledger->tasks[i].id, &step->totals, false);
}

void ledger_count_levels(struct ledger *ledger, struct values *held, const struct values *reading,
                         int64_t from_ms, int64_t now_ms)
{
    FOR_EACH_METRIC (metric) {
        if (metrics[metric].kind != LEVEL || !values_has(reading, metric))
            continue;
        values_set(&ledger->levels, metric,
                   ledger->levels.of[metric] - held->of[metric] + reading->of[metric]);
        values_set(held, metric, reading->of[metric]);
    }
    ledger_count(ledger, &ledger->levels, from_ms, now_ms);
}

void ledger_repeat_scans(struct ledger *ledger, int64_t from_ms, int64_t now_ms)
{
    struct values gauges = values_only(&ledger->latest, NODE_METRICS);

    values_join(&gauges, &ledger->levels);
    ledger_count(ledger, &gauges, from_ms, now_ms);
    for (uint32_t i = 0; i < ledger->step_count; i++)
        if (!ledger->steps[i].ended && ledger->steps[i].scan.has_launcher)
            ledger->launcher_ms = now_ms;
}

static struct ledger_task *room_for_task(struct ledger *ledger, uint32_t step_id)
{
    if (!ledger_find_step(ledger, step_id)) {
        ledger->tasks_cut++;
        return NULL;
    }
    if (ledger->task_count < LEDGER_TASKS)
        return &ledger->tasks[ledger->task_count++];

    struct ledger_task *least = NULL;
    for (struct ledger_task *task = ledger->tasks; task < ledger->tasks + LEDGER_TASKS; task++) {
        const struct ledger_step *step = ledger_find_step(ledger, task->step_id);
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
