// SPDX-License-Identifier: GPL-2.0-or-later
// The one file that reads Slurm's private structures. It needs the source of the exact release.
#include "src/slurmctld/slurmctld.h"

#include "plugins/jobcomp/record.h"

static void copy_names(const job_record_t *job, Record *record)
{
    record->job_id = job->job_id;
    record->uid = job->user_id;
    SET_FIELD(record, gid, job->group_id);
    SET_FIELD(record, restart_count, job->restart_cnt);
    // Not the flag CRON_JOB, which Slurm clears when the entry is changed or cancelled.
    if (job->details && job->details->crontab_entry)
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
    record->cluster = slurm_conf.cluster_name;
    record->account = job->account;
    record->partition = job->part_ptr && job->nodes ? job->part_ptr->name : job->partition;
    record->qos = job->qos_ptr ? job->qos_ptr->name : NULL;
    record->name = job->name;
    record->comment = job->comment;
    record->work_dir = job->details ? job->details->work_dir : NULL;
}

static void copy_ending(const job_record_t *job, bool started, Record *record)
{
    uint32_t base = job->job_state & JOB_STATE_BASE;

    SET_FIELD(record, resizing, (job->job_state & JOB_RESIZING) != 0);
    SET_FIELD(record, requeued,
              (job->job_state & JOB_REQUEUE) || base == JOB_PREEMPTED || base == JOB_NODE_FAIL);
    if (job->job_state & JOB_REVOKED)
        SET_FIELD(record, is_revoked, true);
    // The base state of a job that is requeued on request is PENDING.
    record->state = job_state_string(base == JOB_PENDING && record->requeued ? JOB_REQUEUE : base);
    if (base == JOB_CANCELLED && job->requid != (uint32_t)-1)
        SET_FIELD(record, canceller_uid, job->requid);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
    record->failed_node = job->failed_node;
#endif
    // In other states exit_code is not yet set. After a failed launch it is a code of Slurm's own.
    bool is_wait_status = job->exit_code <= 0xff || (job->exit_code & ~0xff00U) == 0;
    if (started && (base == JOB_COMPLETE || base == JOB_FAILED) && is_wait_status)
        SET_FIELD(record, wait_status, (int32_t)job->exit_code);
}

static void copy_times(const job_record_t *job, bool started, Record *record)
{
    time_t end = record->resizing ? time(NULL) : job->end_time;
    uint32_t minutes = job->time_limit;

    if (job->details)
        SET_FIELD(record, submit_time, job->details->submit_time);
    SET_FIELD(record, end_time, end);
    if (minutes == NO_VAL && job->part_ptr)
        minutes = job->part_ptr->default_time != NO_VAL ? job->part_ptr->default_time
                                                        : job->part_ptr->max_time;
    // The backfill scheduler turns no limit into one of a year.
    if (minutes != NO_VAL)
        SET_FIELD(record, time_limit_seconds,
                  minutes == INFINITE || minutes == YEAR_MINUTES ? 0 : (int64_t)minutes * 60);
    if (!started)
        return;

    // Not tot_sus_time: for a job that ends while suspended, that counts time past end_time.
    time_t since_resume = IS_JOB_SUSPENDED(job) ? 0 : end - job->suspend_time;
    time_t ran = job->suspend_time ? job->pre_sus_time + since_resume : end - job->start_time;
    SET_FIELD(record, start_time, job->start_time);
    SET_FIELD(record, suspended_seconds, MAX(end - job->start_time - ran, 0));
}

static int copy_allocation(struct arena *arena, const job_record_t *job, Record *record)
{
    const job_resources_t *resources = job->job_resrcs;

    // A heterogeneous job's script runs in its first component only.
    record->batch_node = job->batch_flag && job->het_job_offset == 0 ? job->batch_host : NULL;
    record->node_list = resources && resources->nodes ? resources->nodes : job->nodes;
    if (!resources || !resources->cpus)
        return 0;

    record->node_cpus = arena_array(arena, resources->nhosts, sizeof(uint32_t));
    record->node_memory_mib = arena_array(arena, resources->nhosts, sizeof(uint64_t));
    if (!record->node_cpus || !record->node_memory_mib)
        return -1;
    record->n_node_cpus = record->n_node_memory_mib = resources->nhosts;
    for (uint32_t i = 0; i < resources->nhosts; i++) {
        record->node_cpus[i] = resources->cpus[i];
        record->node_memory_mib[i] =
            resources->memory_allocated ? resources->memory_allocated[i] : 0;
    }
    return 0;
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

static void copy_gpu_option(struct arena *arena, const job_record_t *job, JobRequest *request)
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

static JobRequest *copy_request(struct arena *arena, const job_record_t *job)
{
    JobRequest *request = job->details ? arena_message(arena, &job_request__descriptor) : NULL;

    if (!request)
        return NULL;
    // DefMemPerGPU is entered as if it were the job's, even beside --mem.
    bool has_memory = job->bit_flags & JOB_MEM_SET;
    uint64_t memory = has_memory ? job->details->orig_pn_min_memory : job->details->pn_min_memory;
    uint64_t per_gpu = has_memory && memory > 0 ? 0 : number_for_gpus(job->mem_per_tres);
    uint32_t tasks = job->details->num_tasks;

    // Only Slurm's own commands set the flag.
    if (tasks != NO_VAL && (job->bit_flags & JOB_NTASKS_SET || tasks > job->total_nodes))
        SET_FIELD(request, tasks, tasks);
    if (job->details->ntasks_per_node != NO_VAL16)
        SET_FIELD(request, tasks_per_node, job->details->ntasks_per_node);
    if (job->details->orig_cpus_per_task != NO_VAL16)
        SET_FIELD(request, cpus_per_task, job->details->orig_cpus_per_task);
    SET_FIELD(request, cpus_per_gpu, number_for_gpus(job->cpus_per_tres));
    SET_FIELD(request, memory_mib, per_gpu ? per_gpu : memory & ~MEM_PER_CPU);
    SET_FIELD(request, memory_unit,
              per_gpu                ? MEMORY_UNIT__PER_GPU
              : memory & MEM_PER_CPU ? MEMORY_UNIT__PER_CPU
                                     : MEMORY_UNIT__PER_NODE);
    SET_FIELD(request, memory_is_default, !per_gpu && !has_memory);
    SET_FIELD(request, exclusive, (job->details->whole_node & WHOLE_NODE_REQUIRED) != 0);
    SET_FIELD(request, wants_warning, job->warn_signal != 0);
    SET_FIELD(request, warning_signal, job->warn_signal);
    SET_FIELD(request, warning_seconds, job->warn_time);
    SET_FIELD(request, time_min_seconds, job->time_min == NO_VAL ? 0 : job->time_min * 60);
    SET_FIELD(request, is_coupled,
              job->details->req_nodes || job->details->overcommit || job->deadline ||
                  (job->details->mc_ptr && job->details->mc_ptr->ntasks_per_socket < NO_VAL16 &&
                   job->details->mc_ptr->ntasks_per_socket > 0) ||
                  (job->details->features && strchr(job->details->features, '*')) ||
                  job->details->orig_pn_min_cpus >
                      MAX(request->cpus_per_task, 1) * MAX(request->tasks_per_node, 1));
    copy_gpu_option(arena, job, request);
    return request;
}

Record *record_copy(struct arena *arena, const void *job_record)
{
    const job_record_t *job = job_record;
    bool started = job->nodes && job->nodes[0] && job->start_time != 0;
    Record *record = arena_message(arena, &record__descriptor);

    if (!record)
        return NULL;
    copy_names(job, record);
    copy_ending(job, started, record);
    copy_times(job, started, record);
    record->request = copy_request(arena, job);
    record->tres = started ? job->tres_fmt_alloc_str : NULL;
    return started && copy_allocation(arena, job, record) < 0 ? NULL : record;
}
