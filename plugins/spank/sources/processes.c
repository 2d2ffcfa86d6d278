// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/processes.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/util/arena.h"
#include "common/util/cpu_list.h"
#include "common/util/parse.h"
#include "plugins/spank/sources/kernel_file.h"

void process_describe(const struct process_stat *stat, struct process *process)
{
    snprintf(process->name, sizeof process->name, "%s", stat->name);
    process->state = stat->state;
    process->threads = (uint32_t)stat->of[STAT_THREADS];
    process->birth = stat->of[STAT_START_TICKS];
    process->cpu_ms = kernel_ticks_to_ms(stat->of[STAT_USER_TICKS] + stat->of[STAT_SYSTEM_TICKS]);
    process->virtual_bytes = stat->of[STAT_VIRTUAL_BYTES];
    process->resident_bytes = stat->of[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize();
}

// A runtime that pins each thread leaves the first with one CPU, which says nothing of the others.
static void look_up_allowed_cpus(struct process *process)
{
    cpu_set_t allowed, of_thread;
    char path[32];
    const struct dirent *entry;
    uint32_t thread;

    if (sched_getaffinity(process->pid, sizeof allowed, &allowed) < 0)
        return;
    snprintf(path, sizeof path, "/proc/%d/task", process->pid);
    DIR *threads = (uint32_t)CPU_COUNT(&allowed) < process->threads ? opendir(path) : NULL;
    for (int left = CPU_SETSIZE; threads && left > 0 && (entry = readdir(threads)); left--)
        if (parse_uint32(entry->d_name, &thread) == 0 &&
            sched_getaffinity((pid_t)thread, sizeof of_thread, &of_thread) == 0)
            CPU_OR(&allowed, &allowed, &of_thread);
    if (threads)
        closedir(threads);
    cpu_list_format(&allowed, process->allowed_cpus, sizeof process->allowed_cpus);
}

static void look_up_ranked(struct process *processes, size_t count, uint32_t ranked)
{
    struct arena scratch = {0};
    const struct process **list = arena_array(&scratch, count, sizeof(void *));
    bool *kept = arena_array(&scratch, count, sizeof *kept);

    for (size_t i = 0; list && i < count; i++)
        list[i] = &processes[i];
    if (list && kept && processes_rank(list, count, ranked, kept) == 0)
        for (size_t i = 0; i < count; i++)
            if (kept[i])
                look_up_allowed_cpus(&processes[i]);
    arena_free(&scratch);
}

static void add_process(struct scan *scan, const struct process *process, int32_t cpu)
{
    struct values *levels = &scan->levels;

    scan->all_stopped = process->state == 'T' && (scan->count == 0 || scan->all_stopped);
    if (process->state == 'R' || scan->running_cpu < 0)
        scan->running_cpu = cpu;
    levels->of[METRIC_PROCESSES]++;
    levels->of[METRIC_THREADS] += process->threads;
    levels->of[METRIC_VIRTUAL] += process->virtual_bytes;
    if (buffer_append(&scan->processes, process, sizeof *process) == 0)
        scan->count++;
}

// Without padding, so that lists can be compared as bytes.
struct tallied {
    int64_t pid;
    uint64_t birth;
};

static void tally(const struct scan_request *request, const struct pids *pids,
                  const struct process *process, const struct process_stat *stat)
{
    pid_t parent = (pid_t)stat->of[STAT_PARENT];
    bool is_orphan = parent != request->members->stepd && !pids_has(pids, parent);

    step_io_add(request->io, request->kept, process, is_orphan);
    if (request->cpu)
        step_cpu_add(request->cpu, process->pid, stat, is_orphan);
    buffer_append(request->tallied, &(struct tallied){process->pid, process->birth},
                  sizeof(struct tallied));
}

// A zombie has left its cgroup, but its parent inherits nothing until it waits, which can be hours
// later. Without it the tally would take its counts for lost, and then get them again.
static void tally_zombies(const struct scan_request *request, const struct pids *pids,
                          const struct buffer *before)
{
    const struct tallied *list = (const struct tallied *)before->bytes;

    for (size_t i = 0; i < before->size / sizeof *list; i++) {
        struct process process = {.pid = (pid_t)list[i].pid};
        struct process_stat stat;

        if (pids_has(pids, process.pid) || !process_stat_read(request->kept, process.pid, &stat) ||
            stat.state != 'Z')
            continue;
        process_describe(&stat, &process);
        if (process.birth == list[i].birth)
            tally(request, pids, &process, &stat);
    }
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(((const struct tallied *)left)->pid, ((const struct tallied *)right)->pid);
}

// Without a new list from the cgroup, a pid may have become a stranger's.
static bool is_still_member(const struct buffer *before, const struct process *process)
{
    const struct tallied *known =
        bsearch(&(struct tallied){.pid = process->pid}, before->bytes, before->size / sizeof *known,
                sizeof *known, compare_pids);

    return known && known->birth == process->birth;
}

static void read_processes(struct scan *scan, const struct scan_request *request,
                           const struct pids *pids, const struct buffer *before)
{
    struct timespec up = {0};

    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t boot_ms = request->now_ms - (up.tv_sec * SECOND_MS + up.tv_nsec / 1000000);
    for (size_t i = 0; i < pids->count; i++) {
        struct process process = {
            .pid = pids->list[i], .step_id = request->step_id, .seen_ms = request->now_ms};
        struct process_stat stat;

        if ((i > 0 && process.pid == pids->list[i - 1]) ||
            !process_stat_read(request->kept, process.pid, &stat))
            continue;
        // Until 24.11 the extern step keeps a "sleep" of Slurm's own.
        if (request->step_id == STEP_EXTERN &&
            (pid_t)stat.of[STAT_PARENT] == request->members->stepd)
            continue;
        process_describe(&stat, &process);
        if (request->depth == SCAN_KNOWN && !is_still_member(before, &process))
            continue;
        process.start_ms = boot_ms + (int64_t)kernel_ticks_to_ms(process.birth);
        if (process.state != 'Z' || process.threads > 1)
            add_process(scan, &process, (int32_t)stat.of[STAT_CPU]);
        tally(request, pids, &process, &stat);
    }
}

bool processes_have_new(struct members *members, struct kept_files *kept,
                        const struct buffer *tallied)
{
    size_t count = tallied->size / sizeof(struct tallied);
    struct pids pids;

    if (!members_list(members, kept, &pids) || pids.beyond > 0)
        return true;
    for (size_t i = 0; i < pids.count; i++)
        if (count == 0 || !bsearch(&(struct tallied){.pid = pids.list[i]}, tallied->bytes, count,
                                   sizeof(struct tallied), compare_pids))
            return true;
    return false;
}

static bool list_pids(const struct scan_request *request, struct pids *pids)
{
    const struct tallied *known = (const struct tallied *)request->tallied->bytes;
    size_t count = request->tallied->size / sizeof *known;

    if (request->depth != SCAN_KNOWN || count >= MEMBERS_MAX)
        return members_list(request->members, request->kept, pids);
    for (pids->count = pids->beyond = 0; pids->count < count; pids->count++)
        pids->list[pids->count] = (pid_t)known[pids->count].pid;
    return true;
}

void processes_scan(struct scan *scan, const struct scan_request *request)
{
    struct buffer *tallied = request->tallied, before = *tallied;
    struct pids pids;

    *scan = (struct scan){.running_cpu = -1};
    if (!list_pids(request, &pids))
        return;

    scan->is_partial = pids.beyond > 0;
    values_set(&scan->levels, METRIC_PROCESSES, pids.beyond);
    values_set(&scan->levels, METRIC_THREADS, 0);
    values_set(&scan->levels, METRIC_VIRTUAL, 0);

    *tallied = (struct buffer){0};
    read_processes(scan, request, &pids, &before);
    tally_zombies(request, &pids, &before);
    if (tallied->size > 0)
        qsort(tallied->bytes, tallied->size / sizeof(struct tallied), sizeof(struct tallied),
              compare_pids);
    scan->has_others = tallied->size != before.size ||
                       (before.size > 0 && memcmp(tallied->bytes, before.bytes, before.size) != 0);
    buffer_free(&before);
    if (request->depth == SCAN_ALL || scan->has_others)
        look_up_ranked((struct process *)scan->processes.bytes, scan->count, request->ranked);
}
