// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "common/util/path.h"
#include "plugins/jobcomp/unpacker/unpacker.h"

// The backfill scheduler turns no limit into one of a year.
#define YEAR_MINUTES (365 * 24 * 60)

static char *unless_empty(char *text)
{
    return text && *text ? text : NULL;
}

static char *script_of(struct arena *arena, const job_info_t *job)
{
    char *path = job->command;

    if (!job->batch_flag || !path || !job->work_dir || (*path != '/' && *path != '.'))
        return NULL;
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
    // The script's arguments follow, and may hold secrets.
    path[strcspn(path, " ")] = '\0';
#endif
    // sbatch makes every path absolute but one that starts with a dot.
    if (*path == '.')
        path = arena_printf(arena, "%s/%s", job->work_dir, path);
    if (path)
        path_tidy(path);
    return path;
}

static void copy_names(const job_info_t *job, bool started, Record *record)
{
    record->job_id = job->job_id;
    record->uid = job->user_id;
    SET_FIELD(record, gid, job->group_id);
    SET_FIELD(record, restart_count, job->restart_cnt);
    // Not the flag CRON_JOB, which Slurm clears when the entry is changed or cancelled.
    if (job->cronspec)
        SET_FIELD(record, is_from_scrontab, true);
    // The tasks of an array that never started share one record, with no task id.
    if (job->array_job_id != 0)
        SET_FIELD(record, array_job_id, job->array_job_id);
    if (job->array_job_id != 0 && job->array_task_id != NO_VAL)
        SET_FIELD(record, array_task_id, job->array_task_id);
    if (job->het_job_id != 0) {
        SET_FIELD(record, het_job_id, job->het_job_id);
        SET_FIELD(record, het_job_offset, job->het_job_offset);
    }
    // A requeued job has all that it asked for again, with the one that it ran in first.
    if (started && job->partition)
        job->partition[strcspn(job->partition, ",")] = '\0';
    record->cluster = job->cluster;
    record->user = unless_empty(job->user_name);
    record->account = job->account;
    record->partition = job->partition;
    // Of several that a requeued job asked for, Slurm does not pack which it had.
    record->qos = started && job->qos && strchr(job->qos, ',') ? NULL : unless_empty(job->qos);
    record->name = job->name;
    record->comment = job->comment;
    record->work_dir = job->work_dir;
}

static void copy_ending(const job_info_t *job, bool started, Record *record)
{
    uint32_t base = job->job_state & JOB_STATE_BASE;

    SET_FIELD(record, resizing, (job->job_state & JOB_RESIZING) != 0);
    SET_FIELD(record, requeued,
              (job->job_state & JOB_REQUEUE) || base == JOB_PREEMPTED || base == JOB_NODE_FAIL);
    if (job->job_state & JOB_REVOKED)
        SET_FIELD(record, is_revoked, true);
    // The base state of a job that is requeued on request is PENDING.
    record->state =
        library_state_name(base == JOB_PENDING && record->requeued ? JOB_REQUEUE : base);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
    record->failed_node = job->failed_node;
#endif
    // In other states exit_code is not yet set. After a failed launch it is a code of Slurm's own.
    bool is_wait_status = job->exit_code <= 0xff || (job->exit_code & ~0xff00U) == 0;
    if (started && (base == JOB_COMPLETE || base == JOB_FAILED) && is_wait_status)
        SET_FIELD(record, wait_status, (int32_t)job->exit_code);
}

// Returns -1 if the start cannot be told.
static int copy_times(const job_info_t *job, const Snapshot *snapshot, bool started, Record *record)
{
    uint32_t base = job->job_state & JOB_STATE_BASE, minutes = job->time_limit;
    // Of a pending job, Slurm packs when it expects it to start and end.
    bool is_pending = base == JOB_PENDING;
    bool is_suspended =
        is_pending ? started && memory_ended_suspended(job, snapshot) : base == JOB_SUSPENDED;
    time_t start = is_pending ? memory_start_time(job, snapshot) : job->start_time;
    time_t end = is_pending && is_suspended       ? job->suspend_time
                 : is_pending || record->resizing ? snapshot->time
                                                  : job->end_time;

    SET_FIELD(record, submit_time, job->submit_time);
    SET_FIELD(record, end_time, end);
    if (minutes != NO_VAL)
        SET_FIELD(record, time_limit_seconds,
                  minutes == INFINITE || minutes == YEAR_MINUTES ? 0 : (int64_t)minutes * 60);
    if (!started)
        return 0;

    time_t since_resume = is_suspended ? 0 : end - job->suspend_time;
    time_t ran = job->suspend_time ? job->pre_sus_time + since_resume : end - start;
    SET_FIELD(record, start_time, start);
    SET_FIELD(record, suspended_seconds, MAX(end - start - ran, 0));
    return start != 0 ? 0 : -1;
}

// The number in a list such as "gres/gpu:4", which some releases spell "gres:gpu=4".
static uint32_t number_for_gpus(const char *list)
{
    const char *gpu = list ? strstr(list, "gpu") : NULL;
    uint32_t number = 0;

    if (gpu && *(gpu += strcspn(gpu, ":=")))
        number = (uint32_t)strtoul(gpu + 1, NULL, 10);
    return number;
}

static void copy_gpu_option(struct arena *arena, const job_info_t *job, JobRequest *request)
{
    const struct {
        GpuOption option;
        const char *list;
    } lists[] = {{GPU_OPTION__GRES, job->tres_per_node},
                 {GPU_OPTION__GPUS, job->tres_per_job},
                 {GPU_OPTION__OTHER, job->tres_per_socket},
                 {GPU_OPTION__OTHER, job->tres_per_task}};

    for (size_t i = 0; i < LENGTH(lists); i++) {
        const char *gpu = lists[i].list ? strstr(lists[i].list, "gpu") : NULL;
        if (!gpu)
            continue;
        SET_FIELD(request, gpu_option, lists[i].option);
        char *rest = gpu[3] == ':' ? arena_strdup(arena, gpu + 4) : NULL,
             *type = strsep(&rest, ":=,");
        request->gpu_type = type && type[strspn(type, "0123456789")] ? type : NULL;
    }
}

static bool is_given(uint16_t number)
{
    return number > 0 && number < NO_VAL16;
}

// With --overcommit, which is not packed, the tasks have more CPUs between them than the job.
static bool is_coupled(const job_info_t *job, const Record *record, const JobRequest *request)
{
    uint64_t cpus = 0, cpus_per_task = MAX(request->cpus_per_task, 1);

    for (size_t i = 0; i < record->n_node_cpus; i++)
        cpus += record->node_cpus[i];
    return job->req_nodes || job->deadline || is_given(job->ntasks_per_socket) ||
           (job->features && strchr(job->features, '*')) || request->tasks * cpus_per_task > cpus ||
           job->pn_min_cpus > cpus_per_task * MAX(request->tasks_per_node, 1);
}

static void copy_request(struct arena *arena, const job_info_t *job, const Record *record,
                         JobRequest *request)
{
    // DefMemPerGPU is entered as if it were the job's, even beside --mem.
    bool has_memory = job->bitflags & JOB_MEM_SET;
    uint64_t memory = job->pn_min_memory;
    uint64_t per_gpu = has_memory && memory > 0 ? 0 : number_for_gpus(job->mem_per_tres);

    // Only Slurm's own commands set the flag.
    if (job->num_tasks != NO_VAL && (job->bitflags & JOB_NTASKS_SET ||
                                     job->num_tasks > MAX(record->n_node_cpus, job->num_nodes)))
        SET_FIELD(request, tasks, job->num_tasks);
    if (is_given(job->ntasks_per_node))
        SET_FIELD(request, tasks_per_node, job->ntasks_per_node);
    if (is_given(job->cpus_per_task) && (job->cpus_per_task > 1 || job->bitflags & JOB_CPUS_SET))
        SET_FIELD(request, cpus_per_task, job->cpus_per_task);
    SET_FIELD(request, cpus_per_gpu, number_for_gpus(job->cpus_per_tres));
    SET_FIELD(request, memory_mib, per_gpu ? per_gpu : memory & ~MEM_PER_CPU);
    SET_FIELD(request, memory_unit,
              per_gpu                ? MEMORY_UNIT__PER_GPU
              : memory & MEM_PER_CPU ? MEMORY_UNIT__PER_CPU
                                     : MEMORY_UNIT__PER_NODE);
    SET_FIELD(request, memory_is_default, !per_gpu && !has_memory);
    SET_FIELD(request, time_min_seconds, job->time_min == NO_VAL ? 0 : job->time_min * 60);
    SET_FIELD(request, is_coupled, is_coupled(job, record, request));
    copy_gpu_option(arena, job, request);
}

static int copy_all(struct arena *arena, const job_info_t *job, const Snapshot *snapshot,
                    Record *record, struct failure *failure)
{
    bool has_nodes =
        unless_empty(job->nodes) || (job->job_state & JOB_COMPLETING && job->job_resrcs);
    bool started = has_nodes && job->start_time != 0, is_exclusive = false;

    copy_names(job, started, record);
    record->script = script_of(arena, job);
    copy_ending(job, started, record);
    if (copy_times(job, snapshot, started, record) < 0)
        return FAIL(failure, "the start of job %u is not where Slurm used to keep it", job->job_id);
    if (started && allocation_read(arena, job, record, &is_exclusive) < 0)
        return FAIL(failure, "the allocation of job %u cannot be read", job->job_id);
    record->tres = started ? job->tres_alloc_str : NULL;
    // A heterogeneous job's script runs in its first component only.
    record->batch_node =
        started && job->batch_flag && job->het_job_offset == 0 ? job->batch_host : NULL;
    copy_request(arena, job, record, record->request);
    if (started)
        SET_FIELD(record->request, exclusive, is_exclusive);
    memory_add_warning(job, snapshot, record->request);
    if ((job->job_state & JOB_STATE_BASE) == JOB_CANCELLED)
        memory_add_canceller(job, snapshot, record);
    return 0;
}

Record *record_of(struct arena *arena, const job_info_t *job, const Snapshot *snapshot,
                  struct failure *failure)
{
    Record *record = arena_message(arena, &record__descriptor);

    if (!record || !(record->request = arena_message(arena, &job_request__descriptor))) {
        failure_describe(failure, "out of memory");
        return NULL;
    }
    return copy_all(arena, job, snapshot, record, failure) < 0 ? NULL : record;
}
