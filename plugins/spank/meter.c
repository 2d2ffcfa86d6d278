// SPDX-License-Identifier: GPL-2.0-or-later
// Takes a step's readings.
#include "plugins/spank/meter.h"

#include <sys/resource.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/sources/node_stats.h"
#include "plugins/spank/sources/processes.h"

// Slurm sends SIGTSTP this long before it freezes a job, unless the site has changed that.
#define SUSPEND_GRACE_MS (2 * SECOND_MS)

// Context switches are known if this much of a step's CPU time is of processes that were waited
// for.
#define WAITED_SHARE 0.9
#define WAITED_MARGIN_SECONDS 0.5

#define SWITCH_METRICS (METRIC_BIT(METRIC_VOLUNTARY_SWITCHES) | METRIC_BIT(METRIC_FORCED_SWITCHES))
#define SCAN_METRICS                                                                               \
    (METRIC_BIT(METRIC_THREADS) | METRIC_BIT(METRIC_VIRTUAL) | METRIC_BIT(METRIC_READ) |           \
     METRIC_BIT(METRIC_WRITTEN) | METRIC_BIT(METRIC_STORAGE_READ) |                                \
     METRIC_BIT(METRIC_STORAGE_WRITTEN))

// All that is read without the ledger's lock.
struct reading {
    enum occasion occasion;
    int64_t now_ms;
    struct values values; // the step's, cumulative
    struct scan scan;
    struct rusage waited; // of the tasks that have ended, and all that they waited for
};

static int64_t now_in(const struct ledger *ledger)
{
    return ledger_time(ledger, monotonic_ms());
}

// Returns the tasks' OOM kills, which on v1 only the victim's own cgroup counts.
static uint64_t read_tasks(struct meter *meter, const struct cgroup_reading *of_step)
{
    bool is_whole_step = meter->tree.is_v2 && meter->step->task_count == 1;
    uint64_t oom_kills = 0;

    for (struct task_meter *task = meter->tasks; task < meter->tasks + meter->step->task_count;
         task++) {
        if (!task->has_cgroup)
            continue;
        struct cgroup_reading reading =
            is_whole_step ? *of_step
                          : cgroup_read_branch(&meter->job_cgroup, &meter->kept, OF_TASK,
                                               task->branch.path, of_step);
        struct values values = cgroup_values(&reading, &task->memory);
        values_advance(&task->totals, &values);
        oom_kills += task->totals.of[METRIC_OOM_KILLS];
    }
    return meter->tree.is_v2 ? 0 : oom_kills;
}

static void read_processes(struct meter *meter, struct reading *reading)
{
    const struct scan_request request = {&meter->members, &meter->kept, meter->step->id,
                                         meter->file.ledger->shape.ranked, reading->now_ms};

    reading->scan.running_cpu = -1;
    if (meter->members.dir_fd < 0)
        return;
    // By the exit hook Slurm's own I/O thread has ended, and would pass for a task.
    step_io_begin(&meter->io, reading->occasion != AT_EXIT);
    // At the start the tasks are still copies of slurmstepd, waiting to exec.
    if (reading->occasion != AT_START)
        processes_scan(&reading->scan, &request, &meter->io);
    step_io_end(&meter->io, &reading->values);
}

// The CPU time since the last reading counts at the frequency of a CPU that the step is on now.
static void read_frequency(struct meter *meter, struct reading *reading)
{
    int32_t cpu = reading->occasion == AT_START ? sched_getcpu() : reading->scan.running_cpu;
    uint64_t cpu_us = reading->values.of[METRIC_CPU];

    if (cpu >= 0 && (reading->occasion == AT_START || meter->kilohertz > 0)) {
        uint64_t kilohertz = node_cpu_kilohertz("", (uint32_t)cpu);
        meter->kilohertz = kilohertz ? kilohertz : meter->kilohertz;
    }
    if (meter->kilohertz == 0 || !values_has(&reading->values, METRIC_CPU) ||
        cpu_us < meter->clocked_cpu_us)
        return;
    meter->megacycles += (double)(cpu_us - meter->clocked_cpu_us) * (double)meter->kilohertz / 1e9;
    meter->clocked_cpu_us = cpu_us;
    values_set(&reading->values, METRIC_CPU_MEGACYCLES, (uint64_t)meter->megacycles);
}

static void read_step(struct meter *meter, struct reading *reading)
{
    struct cgroup_reading cgroup = cgroup_read(&meter->step_cgroup);

    reading->now_ms = now_in(meter->file.ledger);
    getrusage(RUSAGE_CHILDREN, &reading->waited);
    read_processes(meter, reading);
    memory_add_process_facts(&cgroup.memory, &reading->values,
                             (uint64_t)reading->waited.ru_maxrss * KIB);

    struct values of_cgroup = cgroup_values(&cgroup, &meter->step_memory);
    values_join(&reading->values, &of_cgroup);
    if (reading->occasion == AT_TICK || reading->occasion == AT_END)
        reading->values.of[METRIC_OOM_KILLS] += read_tasks(meter, &cgroup);
    read_frequency(meter, reading);
    if (reading->occasion == AT_END && meter->members.dir_fd >= 0) {
        values_set(&reading->values, METRIC_VOLUNTARY_SWITCHES, (uint64_t)reading->waited.ru_nvcsw);
        values_set(&reading->values, METRIC_FORCED_SWITCHES, (uint64_t)reading->waited.ru_nivcsw);
    }
}

// Read with the lock held, so that the ledger gets the readings of all steps in their order.
static void count_job(struct meter *meter, const struct reading *step)
{
    struct ledger *ledger = meter->file.ledger;
    struct cgroup_reading reading = cgroup_read(&meter->job_cgroup);
    int64_t now_ms = now_in(ledger);
    struct values node = {0};

    memory_add_process_facts(&reading.memory, &ledger->totals,
                             (uint64_t)step->waited.ru_maxrss * KIB);
    // Other steps have yet to enter this interval's I/O. Each step's own estimate has its own.
    reading.memory.has_storage &= ledger->steps_running <= 1;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        bool has_memory = c == CONTROLLER_MEMORY && reading.has_memory;
        if (has_memory || reading.values[c].known)
            ledger_count_job(ledger, c, meter->job_cgroup.inodes[c], reading.values[c],
                             has_memory ? &reading.memory : NULL, now_ms);
    }
    node_read_state("", &meter->kept, &node);
    ledger_count(ledger, &node, ledger->job_read_ms ? ledger->job_read_ms : now_ms, now_ms);
    ledger->job_read_ms = now_ms;
}

// /proc/stat is dear on a large node, so it is read once a bucket, and where the watch begins and
// ends.
static void count_cores(const struct meter *meter, enum occasion occasion)
{
    struct ledger *ledger = meter->file.ledger;
    int64_t width_ms = ledger_series(ledger, SERIES_CORES)->width_ms, now_ms = now_in(ledger);
    bool is_last_step =
        occasion == AT_END && (ledger->steps_running <= 1 || meter->step->id == STEP_BATCH);
    uint64_t busy_ms[LEDGER_CORES_MAX];

    if (ledger->shape.cores > 0 &&
        (is_last_step || now_ms / width_ms != ledger->cores_read_ms / width_ms) &&
        node_read_cores("", ledger_cores(ledger), ledger->shape.cores, busy_ms))
        ledger_count_cores(ledger, busy_ms, now_ms);
}

static void mark_incomplete(struct ledger *ledger, uint64_t incomplete, const char *reason)
{
    ledger->incomplete |= incomplete;
    ledger_note_not_measured(ledger, REASON_DETAIL, reason);
}

static void count_processes(struct meter *meter, const struct reading *reading, int64_t since_ms)
{
    struct ledger *ledger = meter->file.ledger;
    const struct rusage *waited = &reading->waited;
    struct values levels = reading->scan.levels;

    if (reading->occasion == AT_END)
        levels = (struct values){.known = meter->levels.known};
    if (reading->scan.is_partial) {
        mark_incomplete(ledger, SCAN_METRICS,
                        "threads, virtual size and I/O, as a step had over 4096 processes");
        ledger->processes_cut = true;
    }
    if (reading->occasion != AT_EXIT)
        ledger_count_levels(ledger, &meter->levels, &levels, since_ms, reading->now_ms);
    ledger_count_processes(ledger, (const struct process *)reading->scan.processes.bytes,
                           reading->scan.count);

    double waited_seconds = (double)(waited->ru_utime.tv_sec + waited->ru_stime.tv_sec) +
                            (double)(waited->ru_utime.tv_usec + waited->ru_stime.tv_usec) / 1e6;
    if (reading->occasion == AT_END &&
        waited_seconds + WAITED_MARGIN_SECONDS <
            WAITED_SHARE * values_shown(&reading->values, METRIC_CPU))
        mark_incomplete(
            ledger, SWITCH_METRICS,
            "context switches, as processes were killed or detached before anyone waited for them");
}

static void count_suspension(const struct meter *meter, const struct reading *reading)
{
    bool stopped_early = meter->is_frozen && reading->scan.all_stopped;
    bool is_suspended =
        reading->occasion == AT_TICK && (meter->is_frozen || reading->scan.all_stopped);

    if (meter->watches_suspension && reading->occasion != AT_EXIT)
        ledger_set_suspended(meter->file.ledger, is_suspended,
                             reading->now_ms -
                                 (is_suspended && stopped_early ? SUSPEND_GRACE_MS : 0));
}

void meter_read(struct meter *meter, enum occasion occasion)
{
    struct ledger *ledger = meter->file.ledger;
    const struct step *step = meter->step;
    struct reading reading = {.occasion = occasion};
    int64_t since_ms = meter->entry.read_ms;

    read_step(meter, &reading);
    if (ledger_file_lock(&meter->file)) {
        ledger_count_step(ledger, &meter->entry, &reading.values, reading.now_ms);
        // At a tick, one step reads the job's cgroup for all.
        if (occasion != AT_TICK ||
            reading.now_ms - ledger->job_read_ms >=
                MIN(step->settings.interval_ms, reading.now_ms - since_ms) / 2)
            count_job(meter, &reading);
        for (const struct task_meter *task = meter->tasks; task < meter->tasks + step->task_count;
             task++)
            if (task->has_cgroup)
                ledger_count_task(ledger, step->id, task->id, &task->totals, false);
        count_processes(meter, &reading, since_ms);
        count_cores(meter, occasion);
        count_suspension(meter, &reading);
        ledger_file_unlock(&meter->file);
    }
    buffer_free(&reading.scan.processes);
    kept_sweep(&meter->kept);
    if (occasion == AT_TICK)
        gpu_meter_tick(&meter->gpus);
}

int64_t meter_next_tick(const struct meter *meter)
{
    // So that a step shorter than the interval still shows its processes and GPUs.
    static const int64_t early_ms[] = {1 * SECOND_MS, 3 * SECOND_MS};
    int64_t interval_ms = meter->step->settings.interval_ms, monotonic = monotonic_ms();
    int64_t now_ms = ledger_time(meter->file.ledger, monotonic);
    int64_t next_ms = now_ms + interval_ms - now_ms % interval_ms;

    for (size_t i = 0; meter->step->id != STEP_EXTERN && i < LENGTH(early_ms); i++)
        if (early_ms[i] < interval_ms && meter->entry.start_ms + early_ms[i] > now_ms)
            next_ms = MIN(next_ms, meter->entry.start_ms + early_ms[i]);
    return monotonic + next_ms - now_ms;
}

void meter_check_freezer(struct meter *meter)
{
    if (meter->freezer_fd < 0)
        return;
    int is_frozen = cgroup_is_frozen(meter->freezer_fd);
    if (is_frozen < 0) {
        // poll would report a removed cgroup again and again.
        close(meter->freezer_fd);
        meter->freezer_fd = -1;
    } else if (is_frozen != meter->is_frozen) {
        meter->is_frozen = is_frozen;
        meter_read(meter, AT_TICK);
    }
}

void meter_end_step(struct meter *meter, const int *wait_status)
{
    meter_read(meter, AT_END);
    gpu_meter_finish(&meter->gpus);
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
        struct cgroup_reading reading =
            cgroup_read_branch(&meter->job_cgroup, NULL, OF_STEP, other.cgroup, NULL);
        struct values values = cgroup_values(&reading, NULL);
        ledger_count_step(ledger, &other, &values, now_in(ledger));
    }
    ledger_file_unlock(&meter->file);
}

void meter_read_leftovers(struct meter *meter)
{
    if (!meter->tree.is_v2)
        return; // its cgroups are gone
    meter_read(meter, AT_EXIT);
    if (meter->step->id == STEP_BATCH)
        read_other_steps(meter);
}
