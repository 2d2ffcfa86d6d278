// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/model/summary.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "common/model/node_list.h"
#include "common/model/timeline.h"
#include "common/model/utf8.h"

// The peak is called an estimate if no reading came this close to it.
#define ESTIMATE_SHARE 1.05
#define ESTIMATE_MARGIN_BYTES (8.0 * MIB)

#define NOT_MEASURED_MAX 16

#define NUMBER(message, field) ((message)->has_##field ? (double)(message)->field : NAN)

// Adds two figures, of which either may be unknown.
static double add_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static void describe(struct arena *arena, const Run *run, const struct timeline *timeline,
                     struct summary *summary)
{
    static const Record unknown = RECORD__INIT;
    const Record *record = timeline->described ? timeline->described : &unknown;
    const Record *claim = timeline->batch ? timeline->batch->claim : NULL;

    summary->job_id = run->n_records ? run->records[0]->job_id : run->reports[0]->job_id;
    summary->uid = run->n_records ? run->records[0]->uid : run->reports[0]->uid;
    summary->array_job_id = NUMBER(record, array_job_id);
    summary->array_task_id = NUMBER(record, array_task_id);
    summary->het_job_id = NUMBER(record, het_job_id);
    summary->het_job_offset = NUMBER(record, het_job_offset);
    summary->attempt = NUMBER(record, restart_count) + 1;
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
    // Only the node knows what the % patterns became.
    summary->stdout_path = utf8_repair(arena, claim ? claim->stdout_path : NULL);
}

static const char *state_without_record(const struct timeline *timeline,
                                        const struct summary *summary, int64_t now_ms)
{
    double silence = to_seconds(now_ms) - timeline->last_heard;
    bool all_closed = true;

    for (size_t i = 0; i < summary->node_count; i++)
        all_closed &= summary->nodes[i].complete;
    if (all_closed || (timeline->batch && timeline->batch->has_batch_wait_status))
        return silence < to_seconds(RECORD_DELAY_MS) ? "COMPLETING" : "UNKNOWN";
    return silence < to_seconds(SILENCE_MS) ? "RUNNING" : "UNKNOWN";
}

static void tell_ending(const struct timeline *timeline, int64_t now_ms, struct summary *summary)
{
    const Record *final = timeline->final;
    const Report *batch = timeline->batch;

    summary->has_record = final != NULL;
    summary->state =
        final && final->state ? final->state : state_without_record(timeline, summary, now_ms);
    summary->start_time = floor(timeline->start);
    summary->last_reading_time = floor(timeline->last_reading);
    summary->end_time = final                                    ? (double) final->end_time
                        : strcmp(summary->state, "RUNNING") == 0 ? NAN
                                                                 : floor(timeline->end);
    summary->suspended_seconds = isnan(timeline->start) ? NAN : timeline->suspended_seconds;
    summary->elapsed_seconds = timeline->end - timeline->start - summary->suspended_seconds;
    summary->resized = timeline->stretch_count > 1;
    // A claim tells the limit at launch. A run that has outlasted it has had it raised.
    if (!final && summary->elapsed_seconds > summary->time_limit_seconds + 2 * 60)
        summary->time_limit_seconds = NAN;

    // The script's own status: on cancel and time limit the record is written before there is one.
    summary->exit_code = summary->signal = NAN;
    bool from_batch = batch && batch->has_batch_wait_status;
    if (from_batch || (final && final->has_wait_status)) {
        int status = from_batch ? batch->batch_wait_status : final->wait_status;
        summary->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        summary->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
}

static void add_node(struct summary *summary, const struct node_summary *node)
{
    summary->cpus += node->cpus;
    summary->cpu_allocated_seconds += node->cpu_allocated_seconds;
    summary->memory_allocated_bytes += node->memory_allocated_bytes;
    summary->complete &= node->complete;
    if (values_has(&node->totals, METRIC_CPU))
        summary->cpu_covered_seconds += node->cpu_covered_seconds;
    if (values_has(&node->totals, METRIC_MEMORY_PEAK))
        summary->memory_covered_bytes += node->memory_allocated_bytes;
}

static void add_up_totals(struct summary *summary)
{
    uint64_t measured = 0;
    bool any_ledger = false;

    for (size_t i = 0; i < summary->node_count; i++) {
        const struct node_summary *node = &summary->nodes[i];
        bool has_ledger = node->ledger_count > 0;
        FOR_EACH_METRIC (metric)
            if (values_has(&node->totals, metric))
                values_set(&summary->totals, metric,
                           summary->totals.of[metric] + node->totals.of[metric]);
        measured |= has_ledger ? node->totals.known : 0;
        any_ledger |= has_ledger;
    }
    // An idle node's zero must not pass for the total of what no busy node could measure.
    if (any_ledger)
        summary->totals.known &= measured;
}

static void add_up_nodes(struct summary *summary)
{
    summary->complete = summary->has_record;
    if (summary->node_count == 0)
        summary->cpus = summary->cpu_allocated_seconds = summary->memory_allocated_bytes = NAN;
    for (size_t i = 0; i < summary->node_count; i++)
        add_node(summary, &summary->nodes[i]);
    add_up_totals(summary);

    double cpu = values_shown(&summary->totals, METRIC_CPU);
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    double sampled = values_shown(&summary->totals, METRIC_MEMORY);
    summary->cpu_efficiency =
        summary->cpu_covered_seconds > 0 ? cpu / summary->cpu_covered_seconds : NAN;
    summary->memory_efficiency =
        summary->memory_covered_bytes > 0 ? peak / summary->memory_covered_bytes : NAN;
    summary->memory_peak_is_estimate = peak > sampled * ESTIMATE_SHARE + ESTIMATE_MARGIN_BYTES;
}

static void add_reason(struct summary *summary, const char *reason)
{
    for (size_t i = 0; reason && i < summary->not_measured_count; i++)
        if (strcmp(summary->not_measured[i], reason) == 0)
            return;
    if (reason && summary->not_measured_count < NOT_MEASURED_MAX)
        summary->not_measured[summary->not_measured_count++] = reason;
}

static int list_nodes_and_reasons(struct arena *arena, const Run *run, struct summary *summary)
{
    struct node_list list = {arena_array(arena, summary->node_count, sizeof(char *)), 0};

    summary->not_measured = arena_array(arena, NOT_MEASURED_MAX, sizeof(char *));
    if (!list.names || !summary->not_measured)
        return -1;
    for (size_t i = 0; i < run->n_reports; i++)
        for (size_t j = 0; j < run->reports[i]->n_not_measured; j++)
            add_reason(summary, utf8_repair(arena, run->reports[i]->not_measured[j]));

    for (; list.count < summary->node_count; list.count++) {
        struct node_summary *node = &summary->nodes[list.count];
        if (!(list.names[list.count] = node->name = utf8_repair(arena, node->name)))
            return -1;
    }
    summary->node_list = list.count > 0 ? node_list_compress(arena, list) : NULL;
    return 0;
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
    tell_ending(&timeline, now_ms, summary);
    add_up_nodes(summary);
    return summary;
}

static bool same_job(const struct summary *a, const struct summary *b)
{
    return a->job_id == b->job_id && a->uid == b->uid;
}

struct attempts attempts_total(struct summary *const *summaries, size_t count, size_t index)
{
    struct attempts total = {0, NULL, NAN, NAN, NAN, NAN};
    double covered = 0;

    // Attempt numbers fall along the list. Where they do not, the id was another job's.
    for (size_t i = index; i-- > 0;) {
        if (!same_job(summaries[i], summaries[index]))
            continue;
        if (!(summaries[i]->attempt > summaries[index]->attempt))
            break;
        index = i;
    }
    for (size_t i = index; i < count; i++) {
        const struct summary *run = summaries[i];
        if (!same_job(run, summaries[index]))
            continue;
        if (i > index && !(run->attempt < summaries[index]->attempt))
            break;
        index = i;
        total.count++;
        total.oldest = run;
        total.elapsed_seconds = add_known(total.elapsed_seconds, run->elapsed_seconds);
        total.cpu_seconds = add_known(total.cpu_seconds, values_shown(&run->totals, METRIC_CPU));
        total.cpu_allocated_seconds =
            add_known(total.cpu_allocated_seconds, run->cpu_allocated_seconds);
        covered += run->cpu_covered_seconds;
    }
    total.cpu_efficiency = covered > 0 ? total.cpu_seconds / covered : NAN;
    return total;
}
