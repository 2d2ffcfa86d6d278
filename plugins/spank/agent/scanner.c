// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/scanner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"
#include "plugins/spank/sources/node_stats.h"

static uint64_t scanned_metrics(const struct scanner *scanner)
{
    return METRIC_BIT(METRIC_THREADS) | METRIC_BIT(METRIC_VIRTUAL) | IO_METRICS |
           (scanner->counts_cpu ? CPU_METRICS : 0);
}

static int64_t now_in(const struct ledger *ledger)
{
    return ledger_time(ledger, monotonic_ms());
}

void scanner_open(struct scanner *scanner, const struct cgroup_tree *tree,
                  const struct cgroup *step_cgroup, pid_t stepd)
{
    const int *dir_fds = step_cgroup->dir_fds;
    uint32_t tasks =
        scanner->step->facts.step_id == STEP_EXTERN ? 0 : scanner->step->facts.task_count;

    scanner->members =
        (struct members){dir_fds[dir_fds[CONTROLLER_CPU] >= 0 ? CONTROLLER_CPU : CONTROLLER_MEMORY],
                         tree->is_v2, .stepd = stepd};
    scanner->counts_cpu = dir_fds[CONTROLLER_CPU] < 0 && scanner->members.dir_fd >= 0;
    scanner->io.root = "";
    scanner->io.stepd = stepd;
    scanner->io.progress = &scanner->progress.io;
    scanner->has_frequency = true;
    scanner->tree = tree;
    scanner->oom_log = oom_log_open();
    scanner->task_cgroups = calloc(tasks + 1, sizeof *scanner->task_cgroups);
    scanner->tasks = calloc(tasks + 1, sizeof *scanner->tasks);
    if (scanner->task_cgroups && scanner->tasks)
        scanner->task_count = cgroup_find_tasks(tree, scanner->task_cgroups, tasks);
    scanner->is_one_task = tree->is_v2 && tasks == 1;
}

int scanner_watch_programs(struct scanner *scanner, bool has_begun, struct failure *failure)
{
    struct pids members;

    if (scanner->members.dir_fd < 0 || !members_list(&scanner->members, &scanner->kept, &members))
        return 0;
    scanner->programs = program_watch_open(&members, has_begun, failure);
    return scanner->programs ? 0 : -1;
}

void scanner_close(struct scanner *scanner)
{
    program_watch_close(scanner->programs);
    oom_log_close(&scanner->oom_log);
    gpu_watcher_close(&scanner->gpus);
    inspector_close(&scanner->inspector);
    step_io_close(&scanner->io);
    process_memory_close(&scanner->memory);
    kept_close(&scanner->kept);
    buffer_free(&scanner->members.files);
    buffer_free(&scanner->tallied);
    free(scanner->task_cgroups);
    free(scanner->tasks);
}

void scanner_begin(struct scanner *scanner)
{
    struct ledger *ledger = scanner->file->ledger;
    uint32_t id = scanner->step->facts.step_id;
    struct ledger_step *listed = ledger_find_step(ledger, id);

    if (listed)
        listed->is_one_task = scanner->is_one_task;
    for (size_t i = 0; i < scanner->task_count; i++)
        ledger_count_task(ledger, id, scanner->task_cgroups[i].id, &scanner->tasks[i].totals, true);
    scanner->progress.ms = now_in(ledger);
}

void scanner_resume(struct scanner *scanner)
{
    struct ledger *ledger = scanner->file->ledger;
    const struct ledger_step *listed = ledger_find_step(ledger, scanner->step->facts.step_id);

    if (!listed) {
        scanner->progress.ms = now_in(ledger);
        ledger_mark_incomplete(
            ledger, scanned_metrics(scanner) | METRIC_BIT(METRIC_PROCESSES),
            "processes and I/O, as jobeff's agent was restarted under more than 128 steps");
        return;
    }
    scanner->progress = listed->scan;
    scanner->progress.ms = MAX(listed->scan.ms, listed->start_ms);
    for (size_t i = 0; i < scanner->task_count; i++) {
        scanner->tasks[i].is_new = true;
        for (const struct ledger_task *task = ledger->tasks;
             task < ledger->tasks + ledger->task_count; task++)
            if (task->step_id == listed->id && task->id == scanner->task_cgroups[i].id)
                scanner->tasks[i].memory.peak = task->memory_peak;
    }
}

static bool reads_tasks(const struct scanner *scanner, enum occasion occasion)
{
    return !scanner->is_one_task && (occasion == AT_TICK || occasion == AT_END);
}

// Returns the tasks' OOM kills, which on v1 only the victim's own cgroup counts.
static uint64_t read_tasks(struct scanner *scanner, enum scan_depth depth)
{
    bool has_swapped = scanner->file->ledger->totals.of[METRIC_SWAP] > 0;
    enum cgroup_extent extent = depth != SCAN_ALL ? READ_CPU
                                : has_swapped     ? READ_ALL
                                                  : READ_ALL_BUT_SWAP;
    uint64_t oom_kills = 0;

    for (size_t i = 0; i < scanner->task_count; i++) {
        struct task_meter *task = &scanner->tasks[i];
        struct cgroup_reading reading =
            cgroup_read_branch(scanner->job_cgroup, &scanner->kept, OF_TASK,
                               scanner->task_cgroups[i].branch.path, extent);
        if (task->is_new)
            task->memory.previous = reading.memory;
        task->is_new = false;
        struct values values = cgroup_values(&reading, &task->memory);
        values_advance(&task->totals, &values);
        oom_kills += task->totals.of[METRIC_OOM_KILLS];
    }
    return oom_kills;
}

// Returns false if the I/O could not all be read.
static bool read_processes(struct scanner *scanner, enum occasion occasion, enum scan_depth depth,
                           int64_t now_ms, struct scan *scan, struct values *values)
{
    const struct scan_request request = {&scanner->members,
                                         &scanner->kept,
                                         scanner->step->facts.step_id,
                                         depth,
                                         scanner->file->ledger->shape.ranked,
                                         now_ms,
                                         &scanner->io,
                                         scanner->counts_cpu ? &scanner->cpu : NULL,
                                         &scanner->tallied};

    if (scanner->members.dir_fd < 0)
        return true;
    // By the exit hook Slurm's own I/O thread has ended, and would pass for a task.
    step_io_begin(&scanner->io, &scanner->kept, occasion != AT_EXIT);
    if (request.cpu)
        step_cpu_begin(request.cpu, &scanner->kept, scanner->members.stepd);
    // At the start the tasks are still copies of slurmstepd, waiting to exec.
    if (occasion != AT_START)
        processes_scan(scan, &request);
    if (request.cpu)
        step_cpu_end(request.cpu, &scanner->progress.cpu, values);
    if (occasion == AT_TICK && (depth != SCAN_KNOWN || scan->has_others))
        process_memory_update(&scanner->memory, "", (const struct process *)scan->processes.bytes,
                              scan->count, now_ms);
    return step_io_end(&scanner->io, values);
}

// At the start, that of the first CPU that slurmstepd may use stands in.
static uint64_t read_frequency(struct scanner *scanner, enum occasion occasion, int32_t cpu)
{
    cpu_set_t allowed;

    if (occasion == AT_START &&
        sched_getaffinity(scanner->members.stepd, sizeof allowed, &allowed) == 0)
        for (cpu = 0; cpu < CPU_SETSIZE - 1 && !CPU_ISSET(cpu, &allowed);)
            cpu++;
    uint64_t kilohertz =
        cpu >= 0 && scanner->has_frequency ? node_cpu_kilohertz("", (uint32_t)cpu) : 0;
    scanner->has_frequency &= occasion != AT_START || kilohertz > 0;
    return kilohertz;
}

// Of the steps that tick together, one reads it for all.
static void count_node(struct scanner *scanner, enum occasion occasion, int64_t now_ms)
{
    struct ledger *ledger = scanner->file->ledger;
    struct values node = {0};

    if (occasion == AT_EXIT ||
        (occasion == AT_TICK && now_ms - ledger->node_read_ms <
                                    MIN(scanner->interval_ms, now_ms - scanner->progress.ms) / 2))
        return;
    node_read_state("", &scanner->kept, &node);
    ledger_count(ledger, &node, ledger->node_read_ms ? ledger->node_read_ms : now_ms, now_ms);
    ledger->node_read_ms = now_ms;
}

// /proc/stat is dear on a large node, so it is read once a bucket, and where the watch begins and
// ends.
static void count_cores(const struct scanner *scanner, enum occasion occasion)
{
    struct ledger *ledger = scanner->file->ledger;
    int64_t width_ms = ledger_series(ledger, SERIES_CORES)->width_ms, now_ms = now_in(ledger);
    bool is_last_step = occasion == AT_END &&
                        (ledger->steps_running <= 1 || scanner->step->facts.step_id == STEP_BATCH);
    uint64_t busy_ms[LEDGER_CORES_MAX], all_ms[LEDGER_CORES_MAX];

    if (ledger->shape.cores > 0 && !ledger->is_secondary &&
        (is_last_step || now_ms / width_ms != ledger->cores_read_ms / width_ms) &&
        node_read_cores("", ledger_cores(ledger), ledger->shape.cores, busy_ms, all_ms))
        ledger_count_cores(ledger, busy_ms, all_ms, now_ms);
}

// Several steps may map the same file, so the job has the most that one of them had.
static void count_process_memory(const struct scanner *scanner, struct scan *scan, int64_t now_ms)
{
    struct ledger *ledger = scanner->file->ledger;
    struct values mapped = {0};

    values_set(&scan->levels, METRIC_PAGE_TABLES, scanner->memory.page_tables);
    values_set(&scan->levels, METRIC_HUGETLB,
               ledger->memory.previous.counts_hugetlb ? 0 : scanner->memory.hugetlb);
    if (scanner->memory.mapped > ledger->totals.of[METRIC_MAPPED]) {
        values_set(&mapped, METRIC_MAPPED, scanner->memory.mapped);
        ledger_count(ledger, &mapped, now_ms, now_ms);
    }
}

static void count_processes(struct scanner *scanner, enum occasion occasion,
                            const struct scan *scan, int64_t now_ms)
{
    struct ledger *ledger = scanner->file->ledger;
    struct values *held = &scanner->progress.levels;
    const struct values none = {.known = held->known};

    if (scan->is_partial) {
        ledger_mark_incomplete(ledger, scanned_metrics(scanner),
                               "threads, virtual size and I/O, as a step had over 4096 processes");
        ledger->processes_cut = true;
    }
    if (occasion != AT_EXIT)
        ledger_count_levels(ledger, held, occasion == AT_END ? &none : &scan->levels,
                            scanner->progress.ms, now_ms);
    const struct process *processes = (const struct process *)scan->processes.bytes;
    ledger_count_processes(ledger, processes, scan->count);
    scanner->progress.has_launcher = processes_have_launcher(processes, scan->count);
}

// Slurm itself keeps a "sleep" in the extern step.
static bool has_adopted(const struct scanner *scanner, const struct scan *scan)
{
    const struct process *processes = (const struct process *)scan->processes.bytes;

    return scanner->step->facts.step_id == STEP_EXTERN &&
           (scan->count > 1 || (scan->count == 1 && strcmp(processes->name, "sleep") != 0));
}

// Read without the lock, but before the victim can lose its place among the processes.
static void read_oom_victim(struct scanner *scanner, char name[PROCESS_NAME_BYTES])
{
    const struct ledger *ledger = scanner->file->ledger;

    if (*ledger->oom_victim || !oom_log_read(&scanner->oom_log, scanner->tree, ledger, name))
        *name = '\0';
}

// With the lock held.
static void save_progress(const struct scanner *scanner)
{
    struct ledger_step *listed =
        ledger_find_step(scanner->file->ledger, scanner->step->facts.step_id);

    if (listed)
        listed->scan = scanner->progress;
}

static bool is_changing(struct scanner *scanner, const struct scan *scan,
                        const struct values *values, int64_t now_ms)
{
    uint64_t before = scanner->io_bytes;

    scanner->io_bytes = MAX(before, values->of[METRIC_READ] + values->of[METRIC_WRITTEN]);
    return scan->has_others || scanner->io.lacks_some ||
           (double)(scanner->io_bytes - before) >
               IDLE_BYTES_PER_SECOND * (double)(now_ms - scanner->progress.ms) / SECOND_MS;
}

// A lesser scan leaves out files that are still wanted.
static void sweep_files(struct scanner *scanner, enum scan_depth depth, const struct scan *scan)
{
    if (depth == SCAN_ALL || scan->has_others)
        kept_sweep(&scanner->kept);
}

struct scan_result scanner_scan(struct scanner *scanner, enum occasion occasion,
                                enum scan_depth depth, bool (*is_wanted)(void *), void *context)
{
    struct ledger *ledger = scanner->file->ledger;
    int64_t now_ms = now_in(ledger);
    struct scan scan = {.running_cpu = -1};
    struct scan_result result = {0};
    bool has_io = read_processes(scanner, occasion, depth, now_ms, &scan, &result.values);
    uint64_t oom_kills = reads_tasks(scanner, occasion) ? read_tasks(scanner, depth) : 0;
    const struct process *processes = (const struct process *)scan.processes.bytes;
    struct kept_environment environment = {.weight = 0};
    char oom_victim[PROCESS_NAME_BYTES];

    if (occasion == AT_TICK || occasion == AT_END)
        program_watch_read(scanner->programs,
                           occasion == AT_TICK && !scan.is_partial ? processes : NULL, scan.count);
    read_oom_victim(scanner, oom_victim);
    const struct habits habits = inspector_look(&scanner->inspector, processes,
                                                occasion == AT_TICK ? scan.count : 0, &environment);
    if (oom_kills > 0 && !scanner->members.is_v2)
        values_set(&result.values, METRIC_OOM_KILLS, oom_kills);
    result.kilohertz = read_frequency(scanner, occasion, scan.running_cpu);
    result.all_stopped = scan.all_stopped;
    result.is_empty = scanner->tallied.size == 0;
    result.is_changing = is_changing(scanner, &scan, &result.values, now_ms);
    result.page_tables = occasion == AT_TICK ? scanner->memory.page_tables : 0;
    if (occasion == AT_END && is_wanted(context))
        gpu_watcher_end(&scanner->gpus);
    if (occasion == AT_TICK && has_adopted(scanner, &scan))
        gpu_watcher_adopt(&scanner->gpus, scanner->progress.ms);
    if (is_wanted(context) && ledger_take(scanner->file)) {
        for (size_t i = 0; reads_tasks(scanner, occasion) && i < scanner->task_count; i++)
            ledger_count_task(ledger, scanner->step->facts.step_id, scanner->task_cgroups[i].id,
                              &scanner->tasks[i].totals, false);
        count_process_memory(scanner, &scan, now_ms);
        count_processes(scanner, occasion, &scan, now_ms);
        habits_join(&ledger->habits, &habits);
        environment_join(&ledger->environment, &environment);
        program_watch_count(scanner->programs, ledger);
        if (!*ledger->oom_victim)
            snprintf(ledger->oom_victim, sizeof ledger->oom_victim, "%s", oom_victim);
        count_cores(scanner, occasion);
        count_node(scanner, occasion, now_ms);
        if (!has_io && occasion == AT_END)
            ledger_mark_incomplete(
                ledger, IO_METRICS,
                "bytes read and written, as a process was stuck in the kernel when its step ended");
        scanner->progress.ms = now_ms;
        save_progress(scanner);
        ledger_file_unlock(scanner->file);
    }
    scanner->progress.ms = now_ms;
    buffer_free(&scan.processes);
    if (occasion == AT_TICK)
        sweep_files(scanner, depth, &scan);
    return result;
}

void scanner_count_other_step(const struct scanner *scanner, struct ledger_step *listed)
{
    struct ledger *ledger = scanner->file->ledger;
    struct cgroup_reading reading =
        cgroup_read_branch(scanner->job_cgroup, NULL, OF_STEP, listed->cgroup, READ_ALL);
    struct values values = cgroup_values(&reading, NULL);

    ledger_count_step(ledger, listed, &values, now_in(ledger));
}
