// SPDX-License-Identifier: GPL-2.0-or-later
// Finds a step's sources, and notes those that are missing.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/agent/sender.h"
#include "plugins/spank/agent/site_limits.h"
#include "plugins/spank/log.h"
#include "plugins/spank/meter.h"
#include "plugins/spank/sources/node_stats.h"

static int rescue(void *step, const struct ledger *ledger)
{
    struct arena arena = {0};
    Report *report = ledger_report(&arena, ledger, wall_ms(), monotonic_ms());
    Request request = REQUEST__INIT;

    request.reports = &report;
    request.n_reports = 1;
    int status = !sender_keeps_readings(step) ? 0 : report ? sender_spool(&request) : -1;
    arena_free(&arena);
    return status;
}

// What cannot be read is told in `problem`. Fails only if there is no way to tell even that.
static int join_ledger(struct meter *meter, struct failure *problem)
{
    struct step *step = meter->step;
    struct ledger_key key = {
        .dir = LEDGER_DIR,
        .node = step->node,
        .job_id = step->job_id,
        .uid = step->uid,
        .step_id = step->id,
        .run_hint = step->run_hint,
        .shape.series_points = step->settings.series_points,
        .interval_ms = step->settings.interval_ms,
    };
    uint32_t cpus = step->core_count * node_threads_per_core("");

    key.shape.cores = cgroup_job_cpus(&meter->tree, &key.cpus);
    key.shape.ranked = MAX(MAX(cpus, key.shape.cores), LEDGER_RANKED_MIN);
    if (ledger_file_join(&meter->file, &key, rescue, step, problem) == 0)
        return 0;
    // Without a shared ledger nothing is read: the steps would count each other's use, or miss it.
    meter->tree = (struct cgroup_tree){0};
    return ledger_file_make_private(&meter->file, &key);
}

static void open_cgroups(struct meter *meter)
{
    const struct step *step = meter->step;
    const struct cgroup_tree *tree = &meter->tree;

    cgroup_open(&meter->job_cgroup, tree, OF_JOB, "");
    cgroup_open(&meter->step_cgroup, tree, OF_STEP, tree->step.path);
    const int *dir_fds = meter->step_cgroup.dir_fds;
    meter->members =
        (struct members){dir_fds[dir_fds[CONTROLLER_CPU] >= 0 ? CONTROLLER_CPU : CONTROLLER_MEMORY],
                         .is_v2 = tree->is_v2};
    if (meter->members.dir_fd < 0)
        return;
    for (struct task_meter *task = meter->tasks; task < meter->tasks + step->task_count; task++)
        task->has_cgroup = task->pid && cgroup_of_task("", task->pid, step->id, &task->branch);
}

static void note_missing_details(const struct meter *meter)
{
    struct ledger *ledger = meter->file.ledger;
    const struct values *totals = &ledger->totals;
    const struct {
        bool is_missing;
        const char *reason;
    } details[] = {
        {!values_has(totals, METRIC_CPU_STALL),
         "stalls, which need cgroup v2 and a kernel with PSI turned on"},
        {values_has(totals, METRIC_MEMORY) && !values_has(totals, METRIC_MEMORY_WITH_CACHE),
         "memory spikes between readings, as this kernel has no memory.peak"},
        {values_has(totals, METRIC_MEMORY) && !values_has(totals, METRIC_SWAP),
         "swap, as the kernel does not account for it"},
        {!values_has(totals, METRIC_READ),
         "bytes read and written, as /proc/PID/io cannot be read"},
        {!values_has(totals, METRIC_CPU_MEGACYCLES),
         "CPU frequency, as the kernel does not tell it"},
        {ledger->shape.cores == 0,
         "each core, as the job is not confined to cores of its own (ConstrainCores)"},
        {!meter->tasks[0].has_cgroup,
         "each task, which needs JobAcctGatherType=jobacct_gather/cgroup"},
    };

    for (size_t i = 0; i < LENGTH(details); i++)
        if (details[i].is_missing)
            ledger_note_not_measured(ledger, REASON_DETAIL, details[i].reason);
}

static void note_missing(const struct meter *meter, const char *problem)
{
    struct ledger *ledger = meter->file.ledger;

    if (!ledger_file_lock(&meter->file))
        return;
    if (*problem)
        ledger_note_not_measured(ledger, REASON_MAIN, problem);
    else if (!values_has(&ledger->totals, METRIC_MEMORY))
        ledger_note_not_measured(ledger, REASON_MAIN,
                                 "memory, as the job's cgroup has no memory controller");
    if (meter->members.dir_fd >= 0)
        note_missing_details(meter);
    else
        ledger->incomplete = UINT64_MAX; // the other steps' use would pass for the job's
    ledger_file_unlock(&meter->file);
}

// Returns whether this step is the one to watch what all of the node's steps share.
static bool begin_step(struct meter *meter)
{
    const struct step *step = meter->step;
    struct ledger *ledger = meter->file.ledger;

    meter->entry.id = step->id;
    meter->entry.task_count = step->task_count;
    meter->entry.start_ms = meter->entry.read_ms = ledger_time(ledger, monotonic_ms());
    snprintf(meter->entry.program, sizeof meter->entry.program, "%s", step->program);
    snprintf(meter->entry.given_name, sizeof meter->entry.given_name, "%s", step->given_name);
    memcpy(meter->entry.cgroup, meter->tree.step.path, sizeof meter->entry.cgroup);
    ledger_begin_step(ledger, &meter->entry, step->settings.interval_ms);
    for (const struct task_meter *task = meter->tasks; task < meter->tasks + step->task_count;
         task++)
        if (task->has_cgroup)
            ledger_count_task(ledger, step->id, task->id, &task->totals, true);
    ledger->memory_mib = MAX(ledger->memory_mib, step->memory_mib);
    ledger->core_count = MAX(ledger->core_count, step->core_count);
    if (step->environment_record && (step->id == STEP_BATCH || ledger->record_size == 0))
        ledger_set_record(ledger, step->environment_record);
    return step->id == STEP_BATCH || (step->id != STEP_EXTERN && !ledger->has_batch_step);
}

int meter_start(struct meter *meter, struct step *step, struct task_meter *tasks)
{
    struct failure problem = {""};

    *meter = (struct meter){.step = step, .tasks = tasks, .freezer_fd = -1};
    cgroup_find(&meter->tree, "", tasks[0].pid, step->id, &problem);
    int status = join_ledger(meter, &problem);
    if (*problem.text) {
        struct failure message;
        failure_describe(&message, "not measured: %s", problem.text);
        log_quietly(message.text);
    }
    open_cgroups(meter);
    if (status == 0 && step->environment_record &&
        (step->id == STEP_BATCH || !meter->file.ledger->record_size))
        step->environment_record->limits = site_limits_read(
            &step->arena, step->slurm_conf, step->node, step->environment_record->partition);
    if (status < 0 || !ledger_file_lock(&meter->file)) {
        meter_stop(meter);
        return -1;
    }
    bool watches_for_all = begin_step(meter);
    ledger_file_unlock(&meter->file);

    meter->watches_suspension = watches_for_all && step->environment_record;
    if (meter->watches_suspension)
        meter->freezer_fd = cgroup_open_freezer(&meter->tree);
    meter_read(meter, AT_START);
    if (step->id != STEP_EXTERN)
        note_missing(meter, problem.text);
    if (watches_for_all && meter->file.fd >= 0 && (step->gpus.count > 0 || step->gpu_refusal))
        gpu_meter_start(&meter->gpus, &meter->file, &step->gpus, step->gpu_refusal);
    return 0;
}

void meter_stop(struct meter *meter)
{
    if (meter->freezer_fd >= 0)
        close(meter->freezer_fd);
    kept_close(&meter->kept);
    buffer_free(&meter->members.files);
    cgroup_close(&meter->job_cgroup);
    cgroup_close(&meter->step_cgroup);
    ledger_file_close(&meter->file);
}
