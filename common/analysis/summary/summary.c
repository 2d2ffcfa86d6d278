// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/summary.h"

#include <math.h>
#include <string.h>

#include "common/analysis/summary/extra_cpus.h"
#include "common/analysis/summary/timeline.h"
#include "common/util/node_list.h"
#include "common/util/utf8.h"

// The peak is called an estimate if no reading came this close to it.
#define ESTIMATE_SHARE 1.05
#define ESTIMATE_MARGIN_BYTES (8.0 * MIB)

#define NOT_MEASURED_MAX 16

#define NUMBER(message, field) ((message)->has_##field ? (double)(message)->field : NAN)

static void describe(struct arena *arena, const Run *run, const struct timeline *timeline,
                     struct summary *summary)
{
    static const Record unknown = RECORD__INIT;
    const Record *record = timeline->described ? timeline->described : &unknown;
    const Record *environment_record = timeline->batch ? timeline->batch->environment_record : NULL;

    summary->job_id = run->n_records ? run->records[0]->job_id : run->reports[0]->job_id;
    summary->uid = run->n_records ? run->records[0]->uid : run->reports[0]->uid;
    summary->gid = NUMBER(record, gid);
    summary->array_job_id = NUMBER(record, array_job_id);
    summary->array_task_id = NUMBER(record, array_task_id);
    summary->array_task_count =
        environment_record ? NUMBER(environment_record, array_task_count) : NAN;
    summary->het_job_id = NUMBER(record, het_job_id);
    summary->het_job_offset = NUMBER(record, het_job_offset);
    summary->attempt = record->is_from_scrontab ? 1 : NUMBER(record, restart_count) + 1;
    summary->submit_time = NUMBER(record, submit_time);
    summary->time_unlimited = record->has_time_limit_seconds && record->time_limit_seconds == 0;
    summary->time_limit_seconds =
        summary->time_unlimited ? NAN : NUMBER(record, time_limit_seconds);

    summary->cluster = utf8_repair(arena, record->cluster);
    summary->user = utf8_repair(arena, record->user);
    summary->group = utf8_repair(arena, record->group);
    summary->account = utf8_repair(arena, record->account);
    summary->partition = utf8_repair(arena, record->partition);
    summary->qos = utf8_repair(arena, record->qos);
    summary->name = utf8_repair(arena, record->name);
    summary->comment = utf8_repair(arena, record->comment);
    summary->work_dir = utf8_repair(arena, record->work_dir);
    summary->script = utf8_repair(arena, record->script);
    summary->cancelled_by = utf8_repair(arena, record->canceller);
    summary->failed_node = utf8_repair(arena, record->failed_node);
    summary->tres = utf8_repair(arena, record->tres);
    summary->request = job_request_of(record, timeline->environment_record);
    summary->is_batch = timeline->batch || record->batch_node;
    // Only the node knows what the % patterns became.
    summary->stdout_path =
        utf8_repair(arena, environment_record ? environment_record->stdout_path : NULL);
}

static const char *state_without_record(const struct timeline *timeline,
                                        const struct summary *summary, int64_t now_ms)
{
    double silence = to_seconds(now_ms) - timeline->last_message;
    bool all_closed = true;

    for (size_t i = 0; i < summary->node_count; i++)
        all_closed &= summary->nodes[i].is_closed;
    if (all_closed || (timeline->batch && timeline->batch->has_batch_wait_status))
        return silence < to_seconds(RECORD_DELAY_MS) ? "COMPLETING" : "UNKNOWN";
    if (silence >= to_seconds(SILENCE_MS))
        return "UNKNOWN";
    return timeline->is_suspended ? "SUSPENDED" : "RUNNING";
}

static void set_ending(const struct timeline *timeline, int64_t now_ms, struct summary *summary)
{
    const Record *final = timeline->final;
    const Report *batch = timeline->batch;

    summary->has_record = final != NULL;
    summary->state =
        final && final->state ? final->state : state_without_record(timeline, summary, now_ms);
    summary->start_time = floor(timeline->start);
    summary->last_reading_time = floor(timeline->last_reading);
    summary->end_time = final ? (double) final->end_time
                        : summary_is_live(summary)
                            ? NAN
                            : floor(isnan(timeline->end) ? timeline->last_message : timeline->end);
    summary->suspended_seconds = isnan(timeline->start) ? NAN : timeline->suspended_seconds;
    summary->elapsed_seconds = timeline->end - timeline->start - summary->suspended_seconds;
    summary->resized = timeline->stretch_count > 1;
    summary->overhead_seconds =
        isnan(timeline->script_seconds)
            ? NAN
            : to_4_places(fmax(summary->elapsed_seconds - timeline->script_seconds, 0));
    if (!final)
        summary->time_limit_seconds =
            limit_if_in_force(summary->elapsed_seconds, summary->time_limit_seconds);

    // The script's own status: on cancel and time limit the record is written before there is one.
    const int32_t *status = batch && batch->has_batch_wait_status ? &batch->batch_wait_status
                            : final && final->has_wait_status     ? &final->wait_status
                                                                  : NULL;
    split_wait_status(status, &summary->exit_code, &summary->signal);
}

static void add_node(struct summary *summary, struct node_summary *node)
{
    summary->cpus += node->cpus;
    summary->cpu_allocated_seconds += node->cpu_allocated_seconds;
    summary->memory_allocated_bytes += node->memory_allocated_bytes;
    summary->complete &= node->complete;
    summary->first_oom_time = fmin(summary->first_oom_time, node->first_oom_time);
    if (node->coverage != COVERAGE_NONE)
        summary->memory_average_bytes += node->memory_average_bytes;
    summary->cpu_peak_cores = add_known(summary->cpu_peak_cores, node->cpu_peak_cores);
    if (values_has(&node->totals, METRIC_CPU))
        summary->cpu_measured_seconds += node->cpu_measured_seconds;
    if (values_has(&node->totals, METRIC_MEMORY_PEAK))
        summary->memory_measured_bytes += node->memory_allocated_bytes;

    double spare = node->memory_allocated_bytes - node_total(node, METRIC_MEMORY_PEAK);
    node->memory_unused_byte_seconds = isnan(spare) ? NAN : fmax(spare, 0) * node->measured_seconds;
    summary->memory_unused_byte_seconds =
        add_known(summary->memory_unused_byte_seconds, node->memory_unused_byte_seconds);
}

// Each node gets its part of the job's, so that totals by node add up to those by user.
static void share_out_unused_cpu(struct summary *summary)
{
    double sum = 0;

    FOR_EACH_NODE (node, summary) {
        node->cpu_unused_seconds =
            cpu_unused(node->cpu_measured_seconds, node_total(node, METRIC_CPU));
        sum = add_known(sum, node->cpu_unused_seconds);
    }
    FOR_EACH_NODE (node, summary)
        node->cpu_unused_seconds *= summary->cpu_unused_seconds / fmax(sum, 1e-9);
}

// A figure that one of the reporting nodes lacks has no total, as the sum of the others would
// mislead.
static void add_up_totals(struct summary *summary)
{
    uint64_t known_to_all = UINT64_MAX;

    for (size_t i = 0; i < summary->node_count; i++) {
        const struct node_summary *node = &summary->nodes[i];
        if (node->coverage == COVERAGE_NONE)
            continue;
        FOR_EACH_METRIC (metric)
            values_set(&summary->totals, metric,
                       summary->totals.of[metric] + node->totals.of[metric]);
        known_to_all &= node->totals.known;
    }
    summary->totals.known &= known_to_all;
}

static void add_up_nodes(struct summary *summary)
{
    summary->complete = summary->has_record;
    summary->nodes_held = summary->node_count > 0 ? (double)summary->node_count : NAN;
    summary->first_oom_time = summary->cpu_peak_cores = summary->memory_unused_byte_seconds = NAN;
    if (summary->node_count == 0)
        summary->cpus = summary->cpu_allocated_seconds = summary->memory_allocated_bytes = NAN;
    for (size_t i = 0; i < summary->node_count; i++)
        add_node(summary, &summary->nodes[i]);
    add_up_totals(summary);
    summarize_job_gpus(summary);
    summarize_job_sampling(summary);
    summary->cpus_requested = summary->request.source == REQUEST_UNKNOWN || summary->node_count == 0
                                  ? NAN
                              : summary->request.cpus_per_gpu && summary->gpu_count > 0
                                  ? summary->request.cpus_per_gpu * summary->gpu_count
                                  : summary_cpus_asked(summary);
    summary->oom_victim = summary_oom_node(summary) ? summary_oom_node(summary)->oom_victim : NULL;
    summary->cpu_average_hertz = average_hertz(&summary->totals);
    if (!values_has(&summary->totals, METRIC_MEMORY_OVER_TIME))
        summary->memory_average_bytes = NAN;

    double cpu = values_shown(&summary->totals, METRIC_CPU);
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double sampled = values_shown(&summary->totals, METRIC_MEMORY);
    summary->cpu_efficiency =
        summary->cpu_measured_seconds > 0 ? cpu / summary->cpu_measured_seconds : NAN;
    summary->memory_efficiency =
        summary->memory_measured_bytes > 0 ? peak / summary->memory_measured_bytes : NAN;
    // CPUs that its memory takes count as used.
    double for_memory =
        summary->cpu_measured_seconds * summary_cpus_for_memory(summary) / summary->cpus;
    summary->cpu_unused_seconds =
        isnan(summary->cpu_efficiency) ? NAN
        : summary_is_gpu_work(summary)
            ? (summary->gpus_measured > 0 ? 0 : NAN)
            : cpu_unused(summary->cpu_measured_seconds, fmax(cpu, for_memory));
    share_out_unused_cpu(summary);
    summary->memory_peak_is_estimate = peak > sampled * ESTIMATE_SHARE + ESTIMATE_MARGIN_BYTES;
}

static void add_reason(struct summary *summary, const char *reason, bool is_main)
{
    for (size_t i = 0; reason && i < summary->not_measured_count; i++)
        if (strcmp(summary->not_measured[i].text, reason) == 0)
            return;
    if (reason && summary->not_measured_count < NOT_MEASURED_MAX)
        summary->not_measured[summary->not_measured_count++] = (struct omission){reason, is_main};
}

static int list_nodes_and_reasons(struct arena *arena, const Run *run, struct summary *summary)
{
    struct node_list list = {arena_array(arena, summary->node_count, sizeof(char *)), 0};

    summary->not_measured = arena_array(arena, NOT_MEASURED_MAX, sizeof(struct omission));
    if (!list.names || !summary->not_measured)
        return -1;
    for (size_t i = 0; i < run->n_reports; i++)
        for (size_t j = 0; j < run->reports[i]->n_not_measured; j++) {
            const Reason *reason = run->reports[i]->not_measured[j];
            add_reason(summary, utf8_repair(arena, reason->text), reason->is_main);
        }

    for (size_t i = 0; i < run->n_reports; i++)
        if (run->reports[i]->series_cut)
            add_reason(summary, "some or all of the series, as a disk of jobeff's was nearly full",
                       true);

    for (; list.count < summary->node_count; list.count++) {
        struct node_summary *node = &summary->nodes[list.count];
        add_reason(summary, utf8_repair(arena, node->omission), true);
        if (node->has_unread_gpus)
            add_reason(summary,
                       "GPUs that were not found on a node, as beyond 16, or under ssh without "
                       "ConstrainDevices",
                       true);
        if (cores_are_shared(node))
            add_reason(summary, "each core, where other programs also ran on the job's cores",
                       false);
        if (!(list.names[list.count] = node->name = utf8_repair(arena, node->name)))
            return -1;
    }
    summary->node_list = list.count > 0 ? node_list_compress(arena, list) : NULL;
    return 0;
}

static void add_up_attempts(const OtherAttempts *others, struct summary *summary)
{
    struct attempts *all = &summary->attempts;
    double measured = summary->cpu_measured_seconds;

    *all = (struct attempts){.elapsed_seconds = summary->elapsed_seconds,
                             .cpu_seconds = values_shown(&summary->totals, METRIC_CPU),
                             .cpu_allocated_seconds = summary->cpu_allocated_seconds};
    if (others) {
        all->earlier = others->earlier;
        all->later = others->later;
        all->elapsed_seconds = add_known(all->elapsed_seconds, others->elapsed_seconds);
        all->cpu_seconds = add_known(all->cpu_seconds, others->cpu_seconds);
        all->cpu_allocated_seconds =
            add_known(all->cpu_allocated_seconds, others->cpu_allocated_seconds);
        measured = add_known(measured, others->cpu_measured_seconds);
    }
    all->cpu_efficiency = measured > 0 ? all->cpu_seconds / measured : NAN;
}

struct summary *summarize(struct arena *arena, const Run *run, int64_t now_ms)
{
    struct summary *summary = arena_array(arena, 1, sizeof *summary);
    struct timeline timeline;

    if (!summary || timeline_build(arena, run, &timeline) < 0 ||
        summarize_nodes(arena, run, &timeline, summary) < 0 ||
        list_nodes_and_reasons(arena, run, summary) < 0)
        return NULL;
    describe(arena, run, &timeline, summary);
    set_ending(&timeline, now_ms, summary);
    add_up_nodes(summary);
    add_up_attempts(run->others, summary);
    summarize_recent(summary);
    summary->program = utf8_repair(arena, run_main_program(run));
    summary->modules = summary_modules(summary);
    summary->namesakes = run->namesakes;
    summary->namesake_count = run->n_namesakes;
    if (failed_step_find(arena, run, timeline.final ? summary->end_time : NAN,
                         &summary->failed_step) < 0)
        return NULL;
    return summary;
}
