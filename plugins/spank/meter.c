// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/meter.h"

#include <stdio.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "plugins/spank/courier.h"
#include "plugins/spank/log.h"

static int64_t now_in(const struct ledger *ledger)
{
    return ledger_time(ledger, monotonic_ms());
}

// The highest resident size of any task or descendant that has ended and been waited for.
static uint64_t largest_process(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)usage.ru_maxrss * KIB;
}

// A task's files are not kept open: hundreds of tasks would use up slurmstepd's descriptors.
static struct values read_branch(const struct meter *meter, const char *branch,
                                 struct memory_watch *watch)
{
    struct cgroup cgroup;

    cgroup_open(&cgroup, &meter->tree, branch);
    struct cgroup_reading reading = cgroup_read(&cgroup);
    cgroup_close(&cgroup);
    return cgroup_values(&reading, watch, 0);
}

static void read_tasks(struct meter *meter)
{
    for (struct task_meter *task = meter->tasks; task < meter->tasks + meter->step->task_count;
         task++) {
        if (task->has_cgroup) {
            struct values reading = read_branch(meter, task->branch.path, &task->memory);
            values_advance(&task->totals, &reading);
        }
    }
}

static void count_tasks(struct meter *meter, bool are_new)
{
    const struct step *step = meter->step;

    for (const struct task_meter *task = meter->tasks; task < meter->tasks + step->task_count;
         task++)
        if (task->has_cgroup)
            ledger_count_task(meter->file.ledger, step->id, task->id, &task->totals, are_new);
}

// Read with the lock held, so that the ledger gets the readings of all steps in their order.
static void count_job(struct meter *meter, uint64_t largest)
{
    struct ledger *ledger = meter->file.ledger;
    struct cgroup_reading reading = cgroup_read(&meter->job_cgroup);

    // On v2 the job's cgroup is also charged for every slurmstepd, so the steps are added up
    // instead.
    if (meter->tree.is_v2)
        reading.values[CONTROLLER_CPU] = (struct values){0};
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        bool has_memory = c == CONTROLLER_MEMORY && reading.has_memory;
        if (has_memory || reading.values[c].known)
            ledger_count_job(ledger, c, meter->job_cgroup.inodes[c], reading.values[c],
                             has_memory ? &reading.memory : NULL, largest, now_in(ledger));
    }
    ledger->job_read_ms = now_in(ledger);
}

// At a tick, one step reads the job's cgroup for all.
static void take_reading(struct meter *meter, bool is_tick)
{
    struct ledger *ledger = meter->file.ledger;
    uint64_t largest = largest_process();
    struct cgroup_reading reading = cgroup_read(&meter->step_cgroup);
    int64_t now_ms = now_in(ledger);
    struct values values = cgroup_values(&reading, &meter->step_memory, largest);

    if (!ledger_file_lock(&meter->file))
        return;
    if (!is_tick || now_ms - ledger->job_read_ms >= meter->step->settings.interval_ms / 2)
        count_job(meter, largest);
    ledger_count_step(ledger, &meter->entry, &values, now_ms);
    count_tasks(meter, false);
    ledger_file_unlock(&meter->file);
}

static int rescue(void *step, const struct ledger *ledger)
{
    struct arena arena = {0};
    Report *report = ledger_report(&arena, ledger, wall_ms(), monotonic_ms());
    Request request = REQUEST__INIT;

    request.reports = &report;
    request.n_reports = 1;
    int status = !courier_has_collector(step) ? 0 : report ? courier_spool(&request) : -1;
    arena_free(&arena);
    return status;
}

// What cannot be read is told in `problem`. Fails only if there is no way to tell even that.
static int open_sources(struct meter *meter, struct failure *problem)
{
    struct step *step = meter->step;
    const struct ledger_key key = {
        .dir = LEDGER_DIR,
        .node = step->node,
        .job_id = step->job_id,
        .uid = step->uid,
        .step_id = step->id,
        .run_hint = step->run_hint,
        .series_points = step->settings.series_points,
        .interval_ms = step->settings.interval_ms,
    };

    // Without a shared ledger nothing is read: the steps would count each other's use, or miss it.
    if (ledger_file_join(&meter->file, &key, rescue, step, problem) < 0) {
        if (ledger_file_make_private(&meter->file, &key) < 0)
            return -1;
    } else {
        cgroup_find(&meter->tree, "", meter->tasks[0].pid, step->id, problem);
        for (struct task_meter *task = meter->tasks; task < meter->tasks + step->task_count; task++)
            task->has_cgroup = task->pid && cgroup_of_task("", task->pid, step->id, &task->branch);
    }
    cgroup_open(&meter->job_cgroup, &meter->tree, "");
    cgroup_open(&meter->step_cgroup, &meter->tree, cgroup_of_step(&meter->tree, step->id).path);
    if (!*problem->text && meter->job_cgroup.fds[FILE_MEMORY_STAT] < 0 && step->id != STEP_EXTERN)
        failure_describe(problem, "memory, as the job's cgroup has no memory controller");
    return 0;
}

static void begin_step(struct meter *meter, const char *problem)
{
    const struct step *step = meter->step;
    struct ledger *ledger = meter->file.ledger;

    meter->entry.id = step->id;
    meter->entry.start_ms = meter->entry.read_ms = now_in(ledger);
    snprintf(meter->entry.name, sizeof meter->entry.name, "%s", step->name);
    ledger_begin_step(ledger, &meter->entry, step->settings.interval_ms);
    count_tasks(meter, true);
    ledger->memory_mib = MAX(ledger->memory_mib, step->memory_mib);
    if (step->claim && (step->id == STEP_BATCH || ledger->claim_size == 0))
        ledger_set_claim(ledger, step->claim);
    if (*problem)
        ledger_note_not_measured(ledger, problem);
}

int meter_start(struct meter *meter, struct step *step, struct task_meter *tasks)
{
    struct failure problem = {""};

    *meter = (struct meter){.step = step, .tasks = tasks};
    int status = open_sources(meter, &problem);
    if (*problem.text) {
        struct failure message;
        failure_describe(&message, "not measured: %s", problem.text);
        log_quietly(message.text);
    }
    if (status < 0)
        return -1;
    if (!ledger_file_lock(&meter->file)) {
        meter_stop(meter);
        return -1;
    }
    begin_step(meter, problem.text);
    ledger_file_unlock(&meter->file);
    take_reading(meter, false);
    return 0;
}

int64_t meter_next_tick(const struct meter *meter)
{
    int64_t interval_ms = meter->step->settings.interval_ms, now_ms = monotonic_ms();
    return now_ms + interval_ms - ledger_time(meter->file.ledger, now_ms) % interval_ms;
}

void meter_tick(struct meter *meter)
{
    take_reading(meter, true);
    read_tasks(meter);
}

void meter_end_step(struct meter *meter, const int *wait_status)
{
    read_tasks(meter);
    take_reading(meter, false);
    if (ledger_file_lock(&meter->file)) {
        ledger_end_step(meter->file.ledger, &meter->entry, wait_status);
        ledger_file_unlock(&meter->file);
    }
}

static void read_other_steps(struct meter *meter)
{
    struct ledger *ledger = meter->file.ledger;

    if (!ledger_file_lock(&meter->file))
        return;
    for (uint32_t i = 0; i < ledger->step_count; i++) {
        struct ledger_step other = ledger->steps[i];
        if (other.ended)
            continue;
        struct values values =
            read_branch(meter, cgroup_of_step(&meter->tree, other.id).path, NULL);
        ledger_count_step(ledger, &other, &values, now_in(ledger));
    }
    ledger_file_unlock(&meter->file);
}

void meter_read_leftovers(struct meter *meter)
{
    take_reading(meter, false);
    if (meter->step->id == STEP_BATCH)
        read_other_steps(meter);
}

void meter_stop(struct meter *meter)
{
    cgroup_close(&meter->job_cgroup);
    cgroup_close(&meter->step_cgroup);
    ledger_file_close(&meter->file);
}
