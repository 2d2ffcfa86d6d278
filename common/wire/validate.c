// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/validate.h"

#include "common/wire/buckets.h"

// Some 35,000 years.
#define TIME_MAX_MS (INT64_C(1) << 50)

// Its bytes still fit 64 bits.
#define MEMORY_MAX_MIB (UINT64_MAX / MIB)

// These multiply the work on a report. Each is well above what a ledger holds, as a later release's
// may hold more.
#define COLUMNS_MAX 8192
#define GPUS_MAX 256
#define USAGES_MAX 256

static bool is_time(int64_t ms)
{
    return ms > -TIME_MAX_MS && ms < TIME_MAX_MS;
}

static bool is_seconds(int64_t seconds)
{
    return seconds > -TIME_MAX_MS / SECOND_MS && seconds < TIME_MAX_MS / SECOND_MS;
}

// What was asked for or is on offer is left alone: it is whatever a user or an admin typed, which
// must not cost a job its record or its readings.
bool record_is_valid(const Record *record)
{
    for (size_t i = 0; i < record->n_node_memory_mib; i++)
        if (record->node_memory_mib[i] > MEMORY_MAX_MIB)
            return false;
    return is_seconds(record->submit_time) && is_seconds(record->start_time) &&
           is_seconds(record->end_time) && is_seconds(record->suspended_seconds) &&
           is_seconds(record->time_limit_seconds);
}

static bool series_is_valid(const Series *series, size_t most_buckets)
{
    size_t count = buckets_count(series);

    return !series ||
           (is_time(series->from_ms) && series->width_ms >= 0 && series->columns <= COLUMNS_MAX &&
            count <= most_buckets && series->width_ms < TIME_MAX_MS / (int64_t)MAX(count, 1));
}

static bool step_is_valid(const Step *step)
{
    return is_time(step->start_ms) && is_time(step->end_ms) && is_time(step->failed_ms);
}

static bool process_is_valid(const Process *process)
{
    return is_time(process->start_ms) && is_time(process->seen_ms) &&
           process->cpu_ms < TIME_MAX_MS &&
           series_is_valid(process->cpu_series, DETAIL_BUCKETS_MAX);
}

static bool cores_are_valid(const Cores *cores)
{
    for (size_t i = 0; i < cores->n_busy_ms; i++)
        if (cores->busy_ms[i] >= TIME_MAX_MS)
            return false;
    return is_time(cores->from_ms) && is_time(cores->to_ms) && cores->n_cpus <= COLUMNS_MAX &&
           series_is_valid(cores->series, DETAIL_BUCKETS_MAX);
}

static bool gpu_is_valid(const Gpu *gpu)
{
    return is_time(gpu->read_ms) && is_time(gpu->sampled_ms) && is_time(gpu->missed_ms) &&
           is_time(gpu->spot_ms) && is_time(gpu->unread_ms) &&
           series_is_valid(gpu->series, DETAIL_BUCKETS_MAX);
}

static bool profile_is_valid(const Profile *profile)
{
    return is_time(profile->main_ms) && series_is_valid(profile->outline, DETAIL_BUCKETS_MAX);
}

static bool recent_is_valid(const Recent *recent)
{
    return is_time(recent->busy_ms) && is_time(recent->launcher_ms) && is_time(recent->period_ms) &&
           is_time(recent->gpu_idle_ms) && isfinite(recent->cpu_cores + recent->gpus_busy);
}

static bool samples_are_valid(const Samples *samples)
{
    return samples->n_ranks <= COLUMNS_MAX && samples->n_rank_ms == samples->n_ranks &&
           samples->n_rank_waiting_ms == samples->n_ranks;
}

static bool details_are_valid(const Report *report)
{
    bool is_valid = report->n_gpus <= GPUS_MAX && report->n_gpus_held <= GPUS_MAX &&
                    report->n_programs <= USAGES_MAX && report->n_libraries <= USAGES_MAX &&
                    (!report->samples || samples_are_valid(report->samples)) &&
                    (!report->environment || report->environment->n_variables <= USAGES_MAX) &&
                    (!report->recent || recent_is_valid(report->recent)) &&
                    (!report->cores || cores_are_valid(report->cores)) &&
                    (!report->profile || profile_is_valid(report->profile));

    for (size_t i = 0; i < report->n_steps; i++)
        is_valid &= step_is_valid(report->steps[i]);
    for (size_t i = 0; i < report->n_processes; i++)
        is_valid &= process_is_valid(report->processes[i]);
    for (size_t i = 0; i < report->n_gpus; i++)
        is_valid &= gpu_is_valid(report->gpus[i]);
    return is_valid;
}

// Totals and cells are left alone: some use all their bits, and they are only added up unsigned, or
// as doubles.
bool report_is_valid(const Report *report)
{
    const int64_t times[] = {report->start_ms,    report->end_ms,       report->clock_step_ms,
                             report->watching_ms, report->suspended_ms, report->first_oom_ms,
                             report->last_oom_ms};

    for (size_t i = 0; i < LENGTH(times); i++)
        if (!is_time(times[i]))
            return false;
    // The store compares revisions as signed numbers.
    return *report->node && report->revision <= INT64_MAX && report->memory_mib <= MEMORY_MAX_MIB &&
           (!report->environment_record || record_is_valid(report->environment_record)) &&
           series_is_valid(report->series, SIZE_MAX) && details_are_valid(report);
}

bool request_is_valid(const Request *request)
{
    bool is_valid = is_time(request->boot_time_ms);

    for (size_t i = 0; i < request->n_records; i++)
        is_valid &= record_is_valid(request->records[i]);
    for (size_t i = 0; i < request->n_reports; i++)
        is_valid &= report_is_valid(request->reports[i]);
    return is_valid;
}
