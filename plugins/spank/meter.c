// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/meter.h"

#include <sys/resource.h>
#include <unistd.h>

#include "common/util/clock.h"

// Slurm sends SIGTSTP this long before it freezes a job, unless the site has changed that.
#define SUSPEND_GRACE_MS (2 * SECOND_MS)

// Context switches are known if this much of a step's CPU time is of processes that were waited
// for.
#define WAITED_SHARE 0.9
#define WAITED_MARGIN_SECONDS 0.5

#define SWITCH_METRICS (METRIC_BIT(METRIC_VOLUNTARY_SWITCHES) | METRIC_BIT(METRIC_FORCED_SWITCHES))

// No hook waits for a tick, and thousands of processes take a while to scan.
#define TICK_WAIT_MS (10 * SECOND_MS)
#define AGENT_RETRY_MS (30 * SECOND_MS)

// All that is read without the ledger's lock.
struct reading {
    enum occasion occasion;
    bool is_routine; // a tick, and nothing but the clock asks for it
    enum scan_depth depth;
    int64_t now_ms;
    struct values values; // the step's, cumulative
    bool is_scanned;
    struct scan_result scan;
    struct rusage waited; // of the tasks that have ended, and all that they waited for
};

static int64_t now_in(const struct ledger *ledger)
{
    return ledger_time(ledger, monotonic_ms());
}

static bool ask_agent(struct meter *meter, struct step_request request, int64_t deadline)
{
    bool has_answered = connection_ask(&meter->agent, request, deadline);

    meter->agent_retry_ms = has_answered ? 0 : monotonic_ms() + AGENT_RETRY_MS;
    return has_answered;
}

// The answer to the join has the first scan.
static void scan(struct meter *meter, struct reading *reading, int64_t deadline)
{
    bool is_worth_a_try = reading->occasion == AT_END || ms_until(meter->agent_retry_ms) == 0;
    const struct step_request request = {AGENT_SCAN, reading->occasion, reading->depth};

    reading->is_scanned =
        reading->occasion == AT_START ||
        (reading->depth != SCAN_NONE && is_worth_a_try && ask_agent(meter, request, deadline));
    if (reading->is_scanned && meter->agent.answer.scan.is_left_out) {
        reading->is_scanned = false;
        reading->depth = SCAN_NONE;
    }
    if (reading->is_scanned) {
        reading->scan = meter->agent.answer.scan;
        scan_pace_note(&meter->pace, reading->scan.is_changing);
    }
    if (reading->depth != SCAN_NONE)
        meter->page_tables = reading->scan.page_tables;
}

// The CPU time since the last reading counts at the frequency of a CPU that the step is on now.
static void count_cycles(struct meter *meter, struct reading *reading)
{
    uint64_t cpu_us = reading->values.of[METRIC_CPU];

    meter->kilohertz = reading->scan.kilohertz ? reading->scan.kilohertz : meter->kilohertz;
    if (meter->kilohertz == 0 || !values_has(&reading->values, METRIC_CPU) ||
        cpu_us < meter->clocked_cpu_us)
        return;
    meter->megacycles += (double)(cpu_us - meter->clocked_cpu_us) * (double)meter->kilohertz / 1e9;
    meter->clocked_cpu_us = cpu_us;
    values_set(&reading->values, METRIC_CPU_MEGACYCLES, (uint64_t)meter->megacycles);
}

static void read_step(struct meter *meter, struct reading *reading, int64_t deadline)
{
    struct cgroup_reading cgroup =
        reading->is_routine ? cgroup_read_if_run(&meter->step_cgroup, meter->pace.latest.cpu_us)
                            : cgroup_read(&meter->step_cgroup);

    reading->now_ms = now_in(meter->file.ledger);
    reading->depth = scan_pace_next(&meter->pace, &cgroup, reading->now_ms, !reading->is_routine);
    if (reading->depth != SCAN_NONE)
        getrusage(RUSAGE_CHILDREN, &reading->waited);
    scan(meter, reading, deadline);
    memory_add_process_facts(
        &cgroup.memory, reading->depth == SCAN_NONE ? &meter->entry.totals : &reading->scan.values,
        (uint64_t)reading->waited.ru_maxrss * KIB);
    memory_add_page_tables(&cgroup.memory, meter->page_tables);
    reading->values = cgroup_values(&cgroup, &meter->step_memory);
    values_join(&reading->values, &reading->scan.values);
    count_cycles(meter, reading);
    if (reading->occasion == AT_END && reading->values.known) {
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

    memory_add_process_facts(&reading.memory, &ledger->totals,
                             (uint64_t)step->waited.ru_maxrss * KIB);
    memory_add_page_tables(&reading.memory, ledger->levels.of[METRIC_PAGE_TABLES]);
    // Other steps have yet to enter this interval's I/O. Each step's own estimate has its own.
    reading.memory.has_storage &= ledger->steps_running + (meter->entry.id == STEP_EXTERN) <= 1 &&
                                  values_has(&step->scan.values, METRIC_STORAGE_WRITTEN);
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        bool has_memory = c == CONTROLLER_MEMORY && reading.has_memory;
        if (has_memory || reading.values[c].known)
            ledger_count_job(ledger, c, meter->job_cgroup.inodes[c], reading.values[c],
                             has_memory ? &reading.memory : NULL, now_ms);
    }
    if (step->depth == SCAN_NONE)
        ledger_repeat_scans(ledger, ledger->job_read_ms, now_ms);
    ledger->job_read_ms = now_ms;
}

// What is missing from a step's last reading is never made up for.
static void note_gaps(const struct meter *meter, const struct reading *last)
{
    struct ledger *ledger = meter->file.ledger;
    const struct rusage *waited = &last->waited;
    double waited_seconds = (double)(waited->ru_utime.tv_sec + waited->ru_stime.tv_sec) +
                            (double)(waited->ru_utime.tv_usec + waited->ru_stime.tv_usec) / 1e6;

    if (waited_seconds + WAITED_MARGIN_SECONDS <
        WAITED_SHARE * values_shown(&last->values, METRIC_CPU))
        ledger_mark_incomplete(
            ledger, SWITCH_METRICS,
            "context switches, as processes were killed or detached before anyone waited for them");
    // On v1 only a task's own cgroup counts its OOM kills.
    if (!last->is_scanned)
        ledger_mark_incomplete(
            ledger,
            IO_METRICS | (meter->step_cgroup.is_v2 ? 0 : METRIC_BIT(METRIC_OOM_KILLS)) |
                (values_has(&last->values, METRIC_CPU) ? 0 : CPU_METRICS),
            "bytes read and written, as jobeff's agent did not answer when a step ended");
}

// Only the freezer is Slurm's doing. To Slurm, a job that its user has stopped goes on running.
static void count_suspension(const struct meter *meter, const struct reading *reading)
{
    bool is_suspended = reading->occasion == AT_TICK && meter->is_frozen;
    bool stopped_early = is_suspended && reading->scan.all_stopped;

    if (meter->watches_suspension && reading->occasion != AT_EXIT)
        ledger_set_suspended(meter->file.ledger, is_suspended,
                             reading->now_ms - (stopped_early ? SUSPEND_GRACE_MS : 0));
}

// The ledger is still locked if this returns true.
static bool read_and_count(struct meter *meter, enum occasion occasion, int64_t deadline)
{
    struct ledger *ledger = meter->file.ledger;
    int64_t since_ms = meter->entry.read_ms;
    bool is_called = meter->agent.is_called;
    // A step that has lost its agent looks for the next.
    struct reading reading = {occasion, .is_routine = occasion == AT_TICK && !is_called &&
                                                      meter->agent.fd >= 0};

    meter->agent.is_called = false;
    read_step(meter, &reading, deadline);
    if (!ledger_file_lock(&meter->file,
                          MAX(deadline, monotonic_ms() + HOOK_WAIT_MS - AGENT_WAIT_MS)))
        return false;
    ledger_count_step(ledger, &meter->entry, &reading.values, reading.now_ms);
    // At a tick, one step reads the job's cgroup for all.
    if (occasion != AT_TICK || is_called ||
        reading.now_ms - ledger->job_read_ms >=
            MIN(meter->interval_ms, reading.now_ms - since_ms) / 2)
        count_job(meter, &reading);
    count_suspension(meter, &reading);
    if (occasion == AT_END)
        note_gaps(meter, &reading);
    meter->has_left_nothing = occasion == AT_END && reading.scan.is_empty;
    return true;
}

static void take_reading(struct meter *meter, enum occasion occasion, int64_t deadline)
{
    if (read_and_count(meter, occasion, deadline))
        ledger_file_unlock(&meter->file);
}

static void release(struct meter *meter)
{
    if (meter->freezer_fd >= 0)
        close(meter->freezer_fd);
    cgroup_close_files(&meter->job_cgroup);
    cgroup_close_files(&meter->step_cgroup);
    ledger_file_close(&meter->file);
    connection_close(&meter->agent);
}

enum join_result meter_start(struct meter *meter, struct step *step, int doorbell)
{
    const struct agent_answer *answer = &meter->agent.answer;
    int64_t deadline = monotonic_ms() + AGENT_WAIT_MS;

    meter->agent = (struct connection){step, .fd = -1, .doorbell = -1};
    enum join_result result =
        connection_join(&meter->agent, deadline) ? answer->result : JOIN_FAILED;
    if (result != JOIN_DONE) {
        connection_close(&meter->agent);
        return result;
    }
    meter->agent.doorbell = doorbell;
    meter->file.fd = meter->agent.ledger_fd = answer->ledger_fd;
    meter->freezer_fd = answer->freezer_fd;
    meter->job_cgroup = answer->job;
    meter->step_cgroup = answer->step;
    meter->interval_ms = answer->interval_ms;
    meter->watches_suspension = answer->watches_suspension;
    meter->is_called_on_freeze = answer->calls_on_freeze;
    meter->pace = (struct scan_pace){answer->start_ms, .interval_ms = answer->interval_ms};
    meter->entry.id = step->facts.step_id;
    meter->entry.start_ms = meter->entry.read_ms = answer->start_ms;
    if (ledger_file_map(&meter->file) < 0) {
        release(meter);
        return JOIN_FAILED;
    }
    take_reading(meter, AT_START, deadline);
    return JOIN_DONE;
}

void meter_tick(struct meter *meter)
{
    take_reading(meter, AT_TICK, monotonic_ms() + TICK_WAIT_MS);
}

int64_t meter_next_tick(const struct meter *meter)
{
    // So that a step shorter than the interval still shows its processes and GPUs.
    static const int64_t early_ms[] = {1 * SECOND_MS, 3 * SECOND_MS};
    int64_t interval_ms = meter->interval_ms, monotonic = monotonic_ms();
    int64_t now_ms = ledger_time(meter->file.ledger, monotonic);
    int64_t next_ms = now_ms + interval_ms - now_ms % interval_ms;

    for (size_t i = 0; meter->entry.id != STEP_EXTERN && i < LENGTH(early_ms); i++)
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
        meter->agent.is_called = true; // a scan tells whether its processes had stopped before
        meter_tick(meter);
    }
}

void meter_end_step(struct meter *meter, const int *wait_status)
{
    // A second may have gone on a tick that was under way.
    int64_t deadline = monotonic_ms() + AGENT_WAIT_MS - SECOND_MS;

    meter->agent.doorbell = -1;
    if (!read_and_count(meter, AT_END, deadline))
        return;
    ledger_end_step(meter->file.ledger, &meter->entry, wait_status);
    bool is_on_batch_node = meter->file.ledger->has_batch_step;
    ledger_file_unlock(&meter->file);
    // On the batch step's own node, the summary has the ledger itself.
    if (!is_on_batch_node && meter->agent_retry_ms == 0)
        ask_agent(meter, (struct step_request){.request = AGENT_DELIVER}, deadline + SECOND_MS);
}

bool meter_stop(struct meter *meter)
{
    int64_t now_ms = monotonic_ms();

    // On v1 the cgroups are gone by now.
    if (meter->step_cgroup.is_v2 && !meter->has_left_nothing)
        take_reading(meter, AT_EXIT, now_ms + SECOND_MS);
    if (meter->entry.id == STEP_BATCH)
        ask_agent(meter, (struct step_request){.request = AGENT_FINISH}, now_ms + HOOK_WAIT_MS);
    release(meter);
    return meter->agent_retry_ms == 0;
}
