// SPDX-License-Identifier: GPL-2.0-or-later
// Copies a ledger into a Report. Lists are allocated at their full length, and an element that
// cannot be made fails the whole.
#include "plugins/spank/agent/report.h"

#include <stdlib.h>

// The processes whose CPU time is sent as a series.
#define TOP_PROCESSES 5

// An average of fewer readings would be a guess.
#define AVERAGE_READINGS_MIN 5

// Memory that may or may not be need is named from this size, if it is also a tenth of the peak.
#define DOUBT_MIN_BYTES (32 * MIB)

// A GPU's missed time is named from this length, if it is also a twentieth of all.
#define GPU_MISSED_MIN_MS (3 * SECOND_MS)

// More than the extern step's own "sleep" takes.
#define ADOPTED_CPU_SECONDS 0.1

#define STEP_METRICS                                                                               \
    (METRIC_BIT(METRIC_CPU) | METRIC_BIT(METRIC_CPU_USER) | METRIC_BIT(METRIC_CPU_SYSTEM) |        \
     METRIC_BIT(METRIC_MEMORY_PEAK) | METRIC_BIT(METRIC_OOM_KILLS))

#define LATEST_METRICS                                                                             \
    (METRIC_BIT(METRIC_MEMORY) | METRIC_BIT(METRIC_CACHE) | METRIC_BIT(METRIC_PROCESSES) |         \
     METRIC_BIT(METRIC_THREADS))

static char *text_or_null(struct arena *arena, const char *text)
{
    return *text ? arena_strdup(arena, text) : NULL;
}

// Some columns, from the first bucket that changed after `revision`. Times count from start_ms.
static Series *series_encode(struct arena *arena, const struct series *series,
                             uint32_t first_column, uint32_t columns, uint64_t revision,
                             int64_t start_ms)
{
    uint32_t first = 0;
    while (first < series->count && series_revision(series, first) <= revision)
        first++;

    Series *message = arena_message(arena, &series__descriptor);
    if (!message ||
        !(message->cells = arena_array(arena, series->count - first, columns * sizeof(cell_t))))
        return NULL;
    message->from_ms = series->from_ms + first * series->width_ms - start_ms;
    message->width_ms = series->width_ms;
    message->columns = columns;
    for (uint32_t i = first; i < series->count; i++)
        for (uint32_t column = 0; column < columns; column++)
            message->cells[message->n_cells++] = series_cell(series, i, first_column + column);
    return message;
}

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

static int encode_steps(struct arena *arena, const struct ledger *ledger, Report *report)
{
    if (!(report->steps = arena_array(arena, ledger->step_count, sizeof(void *))))
        return -1;
    for (const struct ledger_step *step = ledger->steps; step < ledger->steps + ledger->step_count;
         step++) {
        struct values totals = values_only(&step->totals, STEP_METRICS);
        Step *message = arena_message(arena, &step__descriptor);
        if (!message || !(message->totals = values_encode(arena, &totals)))
            return -1;
        message->id = step->id;
        message->program = text_or_null(arena, step->program);
        message->given_name = text_or_null(arena, step->given_name);
        message->start_ms = step->start_ms - ledger->start_ms;
        if (step->ended)
            SET_FIELD(message, end_ms, step->read_ms - ledger->start_ms);
        if (step->lost)
            SET_FIELD(message, lost, true);
        if (step->has_wait_status)
            SET_FIELD(message, wait_status, step->wait_status);
        if (step->has_wait_status && step->failed_ms > 0)
            SET_FIELD(message, failed_ms, step->failed_ms - ledger->start_ms);
        if (encode_tasks(arena, ledger, message) < 0)
            return -1;
        report->steps[report->n_steps++] = message;
    }
    return 0;
}

static int busier_first(const void *left, const void *right)
{
    const struct process *a = *(const struct process *const *)left,
                         *b = *(const struct process *const *)right;
    return a->cpu_ms != b->cpu_ms ? COMPARE(b->cpu_ms, a->cpu_ms) : COMPARE(a->pid, b->pid);
}

static Process *encode_process(struct arena *arena, const struct ledger *ledger,
                               const struct process *process)
{
    Process *message = arena_message(arena, &process__descriptor);
    if (!message)
        return NULL;
    message->pid = process->pid;
    message->step_id = process->step_id;
    message->state = (uint8_t)process->state;
    message->threads = process->threads;
    message->start_ms = process->start_ms - ledger->start_ms;
    message->seen_ms = process->seen_ms - ledger->start_ms;
    message->cpu_ms = process->cpu_ms;
    message->resident_bytes = process->resident_bytes;
    message->virtual_bytes = process->virtual_bytes;
    message->name = text_or_null(arena, process->name);
    message->allowed_cpus = text_or_null(arena, process->allowed_cpus);
    return message;
}

static int encode_processes(struct arena *arena, const struct ledger *ledger, Report *report)
{
    const struct process *slots = ledger_processes(ledger);
    size_t slot_count = 2 * (size_t)ledger->shape.ranked, count = 0;
    const struct process **listed = arena_array(arena, slot_count, sizeof(void *));

    if (!listed || !(report->processes = arena_array(arena, slot_count, sizeof(void *))))
        return -1;
    for (size_t slot = 0; slot < slot_count; slot++)
        if (slots[slot].pid)
            listed[count++] = &slots[slot];
    qsort(listed, count, sizeof(void *), busier_first);

    for (size_t i = 0; i < count; i++) {
        Process *message = encode_process(arena, ledger, listed[i]);
        if (!message)
            return -1;
        // Whole each time, because which are the busiest changes.
        if (i < TOP_PROCESSES && listed[i]->cpu_ms > 0)
            message->cpu_series =
                series_encode(arena, ledger_series(ledger, SERIES_PROCESSES),
                              (uint32_t)(listed[i] - slots), 1, 0, ledger->start_ms);
        report->processes[report->n_processes++] = message;
    }
    return 0;
}

static Series *changed_series(struct arena *arena, const struct ledger *ledger,
                              enum ledger_series which, uint32_t first_column, uint32_t columns)
{
    return series_encode(arena, ledger_series(ledger, which), first_column, columns,
                         ledger->acknowledged_revision, ledger->start_ms);
}

static int encode_cores(struct arena *arena, const struct ledger *ledger, Report *report)
{
    uint32_t count = ledger->shape.cores;
    if (count == 0 || ledger->cores_read_ms == 0)
        return 0;

    Cores *cores = report->cores = arena_message(arena, &cores__descriptor);
    if (!cores || !(cores->cpus = arena_array(arena, count, sizeof *cores->cpus)) ||
        !(cores->busy_ms = arena_array(arena, count, sizeof *cores->busy_ms)) ||
        !(cores->series = changed_series(arena, ledger, SERIES_CORES, 0, count)))
        return -1;
    cores->from_ms = ledger->cores_first_ms - ledger->start_ms;
    cores->to_ms = ledger->cores_read_ms - ledger->start_ms;
    cores->n_cpus = cores->n_busy_ms = count;
    for (uint32_t i = 0; i < count; i++) {
        cores->cpus[i] = ledger_cores(ledger)[i].cpu;
        cores->busy_ms[i] = ledger_cores(ledger)[i].busy_ms;
    }
    return 0;
}

// The time since a GPU's last reading counts as missed once it is overdue.
struct gpu_times {
    int64_t sampled_ms, missed_ms, unread_ms;
};

static struct gpu_times times_of(const struct ledger *ledger, const struct ledger_gpu *gpu)
{
    int64_t unread_ms = ledger->watches_gpus ? MAX(ledger->end_ms - gpu->read_ms, 0) : 0;
    int64_t hung_ms = unread_ms > GPU_HUNG_MS ? unread_ms : 0;

    return (struct gpu_times){gpu->sampled_ms + hung_ms,
                              (gpu->hides_work ? gpu->sampled_ms : gpu->missed_ms) + hung_ms,
                              unread_ms - hung_ms};
}

static Gpu *encode_gpu(struct arena *arena, const struct ledger *ledger, uint32_t slot)
{
    const struct ledger_gpu *gpu = &ledger->gpus[slot];
    const struct gpu_times times = times_of(ledger, gpu);
    uint32_t columns = ledger->shape.gpu_columns;
    Gpu *message = arena_message(arena, &gpu__descriptor);

    if (!message || !(message->totals = arena_array(arena, GPU_COLUMNS, sizeof(cell_t))) ||
        (slot < ledger->shape.gpus &&
         !(message->series = changed_series(arena, ledger, SERIES_GPUS, slot * columns, columns))))
        return NULL;
    message->index = gpu->index;
    message->uuid = text_or_null(arena, gpu->uuid);
    message->model = text_or_null(arena, gpu->model);
    if (gpu->kind != GPU_KIND_UNKNOWN)
        SET_FIELD(message, kind, (GpuKind)gpu->kind);
    if (gpu->memory_total != CELL_UNKNOWN)
        SET_FIELD(message, memory_total_bytes, gpu->memory_total - 1);
    if (ledger->watches_gpus && gpu->memory_used != CELL_UNKNOWN)
        SET_FIELD(message, memory_bytes, gpu->memory_used - 1);
    if (gpu->read_ms > 0) {
        SET_FIELD(message, read_ms, gpu->read_ms - ledger->start_ms);
        SET_FIELD(message, sampled_ms, times.sampled_ms);
        SET_FIELD(message, missed_ms, times.missed_ms);
        SET_FIELD(message, spot_ms, gpu->spot_ms);
        SET_FIELD(message, unread_ms, times.unread_ms);
    }
    for (; message->n_totals < GPU_COLUMNS; message->n_totals++)
        message->totals[message->n_totals] = gpu->totals[message->n_totals];
    // A collector of the first release would take the missed time for idle.
    if (2 * message->missed_ms >= message->sampled_ms)
        message->totals[GPU_BUSY_MS] = CELL_UNKNOWN;
    return message;
}

static int encode_gpus(struct arena *arena, const struct ledger *ledger, Report *report)
{
    bool has_adopted = ledger->has_adopted;

    // A session may have come and gone between two readings.
    for (uint32_t i = 0; i < ledger->step_count; i++)
        has_adopted |= ledger->steps[i].id == STEP_EXTERN &&
                       values_shown(&ledger->steps[i].totals, METRIC_CPU) > ADOPTED_CPU_SECONDS;
    if (ledger->gpus_cut || (has_adopted && !ledger->knows_all_gpus))
        SET_FIELD(report, lacks_gpus, true);
    if (!(report->gpus = arena_array(arena, ledger->gpu_count, sizeof(void *))))
        return -1;
    for (uint32_t slot = 0; slot < ledger->gpu_count; slot++)
        if (!(report->gpus[report->n_gpus++] = encode_gpu(arena, ledger, slot)))
            return -1;
    return 0;
}

static int add_reason(struct arena *arena, const char *text, bool is_main, Report *report)
{
    Reason *reason = arena_message(arena, &reason__descriptor);

    if (!reason || !(reason->text = arena_strdup(arena, text)))
        return -1;
    reason->is_main = is_main;
    report->not_measured[report->n_not_measured++] = reason;
    return 0;
}

// The summary drops those that repeat.
static int add_gpu_reason(struct arena *arena, const struct ledger *ledger,
                          const struct ledger_gpu *gpu, Report *report)
{
    const struct gpu_times times = times_of(ledger, gpu);
    // It may only be about to be read for the first time.
    bool is_young = ledger->watches_gpus && !*gpu->problem && times.missed_ms < GPU_MISSED_MIN_MS;
    bool is_unknown = 2 * times.missed_ms >= times.sampled_ms && !is_young;

    // The ledger of the first release has its own reasons.
    if (ledger->shape.gpu_columns < GPU_COLUMNS ||
        (!is_unknown && times.missed_ms < MAX(GPU_MISSED_MIN_MS, times.sampled_ms / 20)))
        return 0;
    const char *text =
        arena_printf(arena, "%s, as %s",
                     !is_unknown                               ? "part of its GPUs' time"
                     : gpu->totals[GPU_MEMORY] != CELL_UNKNOWN ? "how busy its GPUs were"
                                                               : "GPUs",
                     *gpu->problem ? gpu->problem : "their driver did not answer in time");
    return text ? add_reason(arena, text, true, report) : -1;
}

static int encode_reasons(struct arena *arena, const struct ledger *ledger, Report *report)
{
    static const struct {
        enum metric metric;
        bool is_main;
        const char *text;
    } doubts[] = {
        {METRIC_HUGETLB, true,
         "the huge pages that it took from the node's pool (hugetlb), which the peak leaves out"},
        {METRIC_KERNEL_UNTOLD, false,
         "kernel memory other than page tables, which cgroup v1 does not tell from cache"},
        {METRIC_LAZY_FREE, false,
         "any reuse of memory that it gave back with MADV_FREE, which counts as cache"},
    };
    const uint64_t *totals = ledger->totals.of;
    int status = 0;

    if (!(report->not_measured = arena_array(
              arena, LEDGER_REASONS + LENGTH(doubts) + ledger->gpu_count, sizeof(void *))))
        return -1;
    for (size_t i = 0; i < LEDGER_REASONS && ledger->not_measured[i].text[0]; i++)
        status |= add_reason(arena, ledger->not_measured[i].text,
                             ledger->not_measured[i].severity == REASON_MAIN, report);
    for (size_t i = 0; i < LENGTH(doubts); i++)
        if (totals[doubts[i].metric] >= MAX(DOUBT_MIN_BYTES, totals[METRIC_MEMORY_PEAK] / 10))
            status |= add_reason(arena, doubts[i].text, doubts[i].is_main, report);
    for (uint32_t i = 0; i < ledger->gpu_count; i++)
        status |= add_gpu_reason(arena, ledger, &ledger->gpus[i], report);
    return status;
}

static Values *encode_totals(struct arena *arena, const struct ledger *ledger)
{
    uint64_t unknown = ledger->incomplete;

    if (ledger->longest_memory_gap_ms * AVERAGE_READINGS_MIN > ledger->end_ms - ledger->start_ms)
        unknown |= METRIC_BIT(METRIC_MEMORY_OVER_TIME);
    // The kernel tells these only for processes that have ended.
    if (ledger->steps_running + ledger->steps_lost > 0)
        unknown |= METRIC_BIT(METRIC_VOLUNTARY_SWITCHES) | METRIC_BIT(METRIC_FORCED_SWITCHES);
    struct values totals = values_only(&ledger->totals, ~unknown);
    return values_encode(arena, &totals);
}

static void copy_scalars(const struct ledger *ledger, Report *report)
{
    int64_t still_suspended_ms =
        ledger->suspended_since_ms ? MAX(ledger->end_ms - ledger->suspended_since_ms, 0) : 0;

    report->id = ledger->id;
    report->revision = ledger->revision;
    report->job_id = ledger->job_id;
    report->uid = ledger->uid;
    report->start_ms = ledger->start_ms;
    SET_FIELD(report, end_ms, ledger->end_ms - ledger->start_ms);
    SET_FIELD(report, suspended_ms, ledger->suspended_ms + still_suspended_ms);
    SET_FIELD(report, is_suspended, ledger->suspended_since_ms != 0);
    SET_FIELD(report, steps_started, ledger->steps_started);
    SET_FIELD(report, steps_running, ledger->steps_running);
    SET_FIELD(report, has_batch_step, ledger->has_batch_step);
    SET_FIELD(report, steps_cut, ledger->steps_cut);
    SET_FIELD(report, tasks_cut, ledger->tasks_cut);
    SET_FIELD(report, processes_cut, ledger->processes_cut);
    if (ledger->steps_lost > 0)
        SET_FIELD(report, steps_lost, ledger->steps_lost);
    if (ledger->has_batch_wait_status)
        SET_FIELD(report, batch_wait_status, ledger->batch_wait_status);
    if (ledger->memory_mib > 0)
        SET_FIELD(report, memory_mib, ledger->memory_mib);
    if (ledger->core_count > 0)
        SET_FIELD(report, core_count, ledger->core_count);
    if (ledger->first_oom_ms > 0) {
        SET_FIELD(report, first_oom_ms, ledger->first_oom_ms - ledger->start_ms);
        SET_FIELD(report, last_oom_ms, ledger->last_oom_ms - ledger->start_ms);
    }
}

void ledger_set_record(struct ledger *ledger, const Record *record)
{
    ledger->revision++;
    if (record__get_packed_size(record) <= sizeof ledger->environment_record)
        ledger->record_size = (uint32_t)record__pack(record, ledger->environment_record);
}

Report *ledger_report(struct arena *arena, const struct ledger *ledger, int64_t wall_ms,
                      int64_t monotonic_ms)
{
    Report *report = arena_message(arena, &report__descriptor);
    if (!report)
        return NULL;

    copy_scalars(ledger, report);
    SET_FIELD(report, clock_step_ms, wall_ms - ledger_time(ledger, monotonic_ms));
    if (ledger->record_size > 0)
        report->environment_record = arena_unpack(arena, &record__descriptor,
                                                  ledger->environment_record, ledger->record_size);
    struct values latest = values_only(&ledger->latest, LATEST_METRICS & ~ledger->incomplete);
    report->latest = ledger->steps_running > 0 ? values_encode(arena, &latest) : NULL;
    report->node = arena_strdup(arena, ledger->node);
    report->oom_victim = text_or_null(arena, ledger->oom_victim);
    report->totals = encode_totals(arena, ledger);
    report->series = changed_series(arena, ledger, SERIES_NODE, 0, ledger->shape.metrics);
    report->profile = ledger_profile(arena, ledger);
    if (!report->node || !report->totals || !report->series || !report->profile ||
        encode_steps(arena, ledger, report) < 0 || encode_processes(arena, ledger, report) < 0 ||
        encode_cores(arena, ledger, report) < 0 || encode_gpus(arena, ledger, report) < 0 ||
        encode_reasons(arena, ledger, report) < 0 ||
        report_add_programs(arena, ledger, report) < 0 ||
        report_add_recent(arena, ledger, report) < 0)
        return NULL;
    return report;
}

Request *request_of_reports(struct arena *arena, Report *const *reports, size_t count)
{
    Request *request = arena_message(arena, &request__descriptor);

    if (!request || !(request->reports = arena_array(arena, count, sizeof(void *))))
        return NULL;
    for (; request->n_reports < count; request->n_reports++)
        request->reports[request->n_reports] = reports[request->n_reports];
    return request;
}
