// SPDX-License-Identifier: GPL-2.0-or-later
// Boils a ledger's series, steps and processes down to a Profile.
#include <string.h>
#include <unistd.h>

#include "common/util/cpu_list.h"
#include "common/wire/habits.h"
#include "plugins/spank/agent/report.h"
#include "plugins/spank/sources/inspector.h"

#define OUTLINE_BUCKETS 48

// A process is busy if it used this much of what the busiest did.
#define BUSY_SHARE 0.2

static Series *outline(struct arena *arena, const struct ledger *ledger)
{
    static const struct {
        enum metric metric;
        uint64_t unit;
    } sources[OUTLINE_COLUMNS] = {
        [OUTLINE_CPU_MS] = {METRIC_CPU, 1000},
        [OUTLINE_MEMORY_KIB] = {METRIC_MEMORY, KIB},
    };
    const struct series *series = ledger_series(ledger, SERIES_NODE);
    uint32_t merged = MAX(howmany(series->count, OUTLINE_BUCKETS), 1);
    Series *message = arena_message(arena, &series__descriptor);

    if (!message ||
        !(message->cells = arena_array(arena, OUTLINE_BUCKETS, OUTLINE_COLUMNS * sizeof(cell_t))))
        return NULL;
    message->from_ms = series->from_ms - ledger->start_ms;
    message->width_ms = series->width_ms * merged;
    message->columns = OUTLINE_COLUMNS;
    message->n_cells = (size_t)howmany(series->count, merged) * OUTLINE_COLUMNS;
    for (uint32_t bucket = 0; bucket < series->count; bucket++) {
        for (size_t column = 0; column < OUTLINE_COLUMNS; column++) {
            enum metric metric = sources[column].metric;
            cell_t cell = series_cell(series, bucket, metric);
            cell_t *into = &message->cells[(size_t)(bucket / merged) * OUTLINE_COLUMNS + column];
            if (cell != CELL_UNKNOWN)
                *into = cell_join(metrics[metric].kind, *into,
                                  cell_of((cell - 1) / sources[column].unit));
        }
    }
    return message;
}

static uint64_t heavy_io_ms(const struct ledger *ledger)
{
    const struct series *series = ledger_series(ledger, SERIES_NODE);
    uint64_t sum = 0;

    for (uint32_t bucket = 0; bucket < series->count; bucket++) {
        int64_t edge = series->from_ms + bucket * series->width_ms;
        int64_t ms = MIN(edge + series->width_ms, ledger->end_ms) - MAX(edge, ledger->start_ms);
        double bytes = (double)series_cell(series, bucket, METRIC_READ) +
                       (double)series_cell(series, bucket, METRIC_WRITTEN);
        if (ms > 0 && bytes >= HEAVY_IO_BYTES_PER_SECOND * (double)ms / 1000)
            sum += (uint64_t)ms;
    }
    return sum;
}

static bool is_from_srun(const struct ledger_step *step)
{
    return !step_label(step->id);
}

static uint32_t most_tasks_at_once(const struct ledger *ledger)
{
    const struct ledger_step *steps = ledger->steps, *end = steps + ledger->step_count;
    uint32_t most = 0;

    for (const struct ledger_step *starting = steps; starting < end; starting++) {
        uint32_t tasks = 0;
        for (const struct ledger_step *step = steps; step < end; step++)
            if (is_from_srun(step) && step->start_ms <= starting->start_ms &&
                (step == starting || !step->ended || step->read_ms > starting->start_ms))
                tasks += step->task_count;
        most = MAX(most, tasks);
    }
    return most;
}

static void describe_main_step(const struct ledger *ledger, Profile *profile)
{
    const struct ledger_step *busiest = NULL;
    uint64_t sum = 0, most = 0, least = UINT64_MAX;
    uint32_t count = 0;

    for (const struct ledger_step *step = ledger->steps; step < ledger->steps + ledger->step_count;
         step++)
        if (is_from_srun(step) &&
            (!busiest || step->totals.of[METRIC_CPU] > busiest->totals.of[METRIC_CPU]))
            busiest = step;
    for (const struct ledger_task *task = ledger->tasks;
         busiest && task < ledger->tasks + ledger->task_count; task++) {
        if (task->step_id != busiest->id || !task->has_cpu)
            continue;
        count++;
        sum += task->cpu;
        most = MAX(most, task->cpu);
        least = MIN(least, task->cpu);
    }
    if (count == 0 || count != busiest->task_count)
        return;
    SET_FIELD(profile, main_step, busiest->id);
    SET_FIELD(profile, main_tasks, count);
    // Tasks are as old as their last scan.
    bool is_scanned = !busiest->ended && !busiest->is_one_task && busiest->scan.ms > 0;
    SET_FIELD(profile, main_ms,
              (is_scanned ? busiest->scan.ms : busiest->read_ms) - busiest->start_ms);
    SET_FIELD(profile, main_cpu_ms, sum / 1000);
    SET_FIELD(profile, busiest_task_cpu_ms, most / 1000);
    SET_FIELD(profile, idlest_task_cpu_ms, least / 1000);
}

// Looks at the middle of the busiest process's life. Its peers are those that were then busy too,
// or had its name, as the ranks of mpirun do.
static void describe_processes(const struct ledger *ledger, Profile *profile)
{
    const struct process *first = ledger_processes(ledger), *busiest = first;
    const struct process *end = first + 2 * (size_t)ledger->shape.ranked;
    cpu_set_t allowed = {0}, own;
    bool knows_allowed = true;

    for (const struct process *process = first; process < end; process++) {
        busiest = process->cpu_ms > busiest->cpu_ms ? process : busiest;
        SET_FIELD(profile, largest_process_bytes,
                  MAX(profile->largest_process_bytes, process->resident_bytes));
    }
    int64_t middle_ms = (busiest->start_ms + busiest->seen_ms) / 2;
    for (const struct process *process = first; busiest->cpu_ms > 0 && process < end; process++) {
        bool is_busy = (double)process->cpu_ms >= BUSY_SHARE * (double)busiest->cpu_ms;
        if (!process->pid || process->start_ms > middle_ms || process->seen_ms < middle_ms)
            continue;
        bool has_same_name = strcmp(process->name, busiest->name) == 0;
        SET_FIELD(profile, peers, profile->peers + (is_busy || has_same_name));
        SET_FIELD(profile, workers, profile->workers + has_same_name);
        if (!is_busy)
            continue;
        SET_FIELD(profile, busy_threads, profile->busy_threads + process->threads);
        SET_FIELD(profile, busy_cpu_ms, profile->busy_cpu_ms + process->cpu_ms);
        knows_allowed &=
            cpu_list_parse(process->allowed_cpus, &own) > 0 && !strchr(process->allowed_cpus, '.');
        CPU_OR(&allowed, &allowed, &own);
    }
    if (profile->has_busy_threads && knows_allowed)
        SET_FIELD(profile, busy_cpus_allowed, (uint32_t)CPU_COUNT(&allowed));
}

static bool is_runtime(const struct process *process)
{
    return process->pid &&
           habits_runtime(&(struct habits){.traits = process_name_traits(process->name)});
}

// The most runtimes with a heap that were alive together.
static uint32_t count_heaps(const struct ledger *ledger)
{
    const struct process *first = ledger_processes(ledger);
    const struct process *end = first + 2 * (size_t)ledger->shape.ranked;
    uint32_t most = 0;

    for (const struct process *last = first; last < end; last++) {
        uint32_t count = 0;
        if (!is_runtime(last))
            continue;
        for (const struct process *other = first; other < end; other++)
            count += other->start_ms <= last->start_ms && other->seen_ms >= last->start_ms &&
                     is_runtime(other);
        most = MAX(most, count);
    }
    return most;
}

static Habits *describe_habits(struct arena *arena, const struct ledger *ledger)
{
    Habits *message = habits_encode(arena, &ledger->habits);

    if (message && habits_runtime(&ledger->habits))
        SET_FIELD(message, heaps, count_heaps(ledger));
    return message;
}

Profile *ledger_profile(struct arena *arena, const struct ledger *ledger)
{
    Profile *profile = arena_message(arena, &profile__descriptor);
    long online_cpus = sysconf(_SC_NPROCESSORS_ONLN);

    if (!profile || !(profile->outline = outline(arena, ledger)) ||
        !(profile->habits = describe_habits(arena, ledger)))
        return NULL;
    if (ledger->steps_cut == 0)
        SET_FIELD(profile, most_tasks, most_tasks_at_once(ledger));
    SET_FIELD(profile, page_bytes, (uint32_t)getpagesize());
    SET_FIELD(profile, online_cpus, (uint32_t)MAX(online_cpus, 0));
    SET_FIELD(profile, heavy_io_ms, heavy_io_ms(ledger));
    describe_main_step(ledger, profile);
    describe_processes(ledger, profile);
    return profile;
}
