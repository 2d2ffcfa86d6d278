// SPDX-License-Identifier: GPL-2.0-or-later
// Summarizes each node: what it was allocated, what it reported, and the efficiencies.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/runs.h"
#include "common/analysis/summary/timeline.h"
#include "common/util/buffer.h"
#include "common/util/node_list.h"
#include "common/util/utf8.h"
#include "common/wire/buckets.h"

// seff too shows a few percent over 100. Beyond this, Slurm's count of the time is what is wrong.
#define CREDIBLE_EFFICIENCY 1.05

// A node's name, as it occurs in a report or in a stretch's allocation.
struct node_ref {
    const char *name;
    Report *report;
    const struct stretch *stretch;
    double cpus, memory_bytes;
};

// What one node's reports say, taken together.
struct node_reports {
    const Report *closing;
    bool has_batch_step, script_ended, steps_running, steps_lost;
    double first_reading, last_reading;
};

static int compare_refs(const void *left, const void *right)
{
    const struct node_ref *a = left, *b = right;
    int order = strverscmp(a->name, b->name);
    if (order == 0 && a->report && b->report)
        return COMPARE(a->report->start_ms, b->report->start_ms);
    return order ? order : COMPARE(!a->report, !b->report);
}

static int add_allocated_nodes(struct arena *arena, const struct stretch *stretch,
                               struct buffer *refs)
{
    const Record *record = stretch->allocation;
    struct node_list list;

    if (!record || !record->node_list || node_list_expand(arena, record->node_list, &list) < 0)
        return 0;
    for (size_t i = 0; i < list.count; i++) {
        uint64_t mib = record->n_node_memory_mib == list.count ? record->node_memory_mib[i] : 0;
        struct node_ref ref = {
            .name = list.names[i],
            .stretch = stretch,
            .cpus = record->n_node_cpus == list.count ? (double)record->node_cpus[i] : NAN,
            .memory_bytes = mib > 0 ? (double)(mib * MIB) : NAN,
        };
        if (buffer_append(refs, &ref, sizeof ref) < 0)
            return -1;
    }
    return 0;
}

// The outline's first and last buckets may be slivers, which must not pass for a busy stretch.
static double busiest_stretch(const Report *report)
{
    const Series *outline = report->profile ? report->profile->outline : NULL;
    double most = NAN;
    struct span span;

    for (size_t i = 0; outline && i < buckets_count(outline); i++) {
        if (!buckets_span(outline, i, (struct span){0, report->end_ms}, &span))
            continue;
        int64_t least_ms = MIN(outline->width_ms / 2, MAX(report->end_ms / 4, SECOND_MS));
        most = fmax(most, buckets_value(outline, i, OUTLINE_CPU_MS) /
                              (double)MAX(span.to_ms - span.from_ms, least_ms));
    }
    return to_4_places(most);
}

static struct node_reports combine_reports(struct node_summary *node)
{
    uint64_t most_cpu = 0;
    struct node_reports combined = {.first_reading = NAN, .last_reading = NAN};
    uint64_t known_to_all = UINT64_MAX;

    for (size_t i = 0; i < node->report_count; i++) {
        const Report *report = node->reports[i];
        if (report->closing) {
            combined.closing = combined.closing ? combined.closing : report;
            continue;
        }
        struct values totals = values_decode(report->totals);
        known_to_all &= totals.known;
        values_join(&node->totals, &totals);
        if (!node->profile || totals.of[METRIC_CPU] > most_cpu)
            node->profile = report->profile;
        most_cpu = MAX(most_cpu, totals.of[METRIC_CPU]);
        node->cpu_peak_cores = fmax(node->cpu_peak_cores, busiest_stretch(report));
        node->step_count += report->steps_started;
        node->steps_cut += report->steps_cut;
        node->tasks_cut += report->tasks_cut;
        node->processes_cut |= report->processes_cut;
        if (report->has_core_count)
            node->core_count = report->core_count;
        if (report->has_first_oom_ms) {
            node->first_oom_time =
                fmin(node->first_oom_time, report_time(report, report->first_oom_ms));
            node->last_oom_time = report_time(report, report->last_oom_ms);
        }
        node->oom_victim = node->oom_victim ? node->oom_victim : report->oom_victim;
        if (report->has_memory_mib)
            node->memory_allocated_bytes = (double)(report->memory_mib * MIB);
        if (report->latest)
            node->latest = values_decode(report->latest);
        node->read_seconds += to_seconds(report->end_ms);
        node->ledger_count++;
        combined.has_batch_step |= report->has_batch_step;
        combined.script_ended |= report->has_batch_wait_status;
        combined.steps_lost |= report->steps_lost > 0;
        combined.steps_running |= report->steps_running > 0;
        combined.first_reading = fmin(combined.first_reading, to_seconds(report->start_ms));
        combined.last_reading =
            fmax(combined.last_reading, to_seconds(report->start_ms + report->end_ms));
    }
    node->totals.known &= known_to_all;
    return combined;
}

// When the node began to sample every step: at jobeff's installation, or at its last boot.
static double watching_since(const Report *closing)
{
    return to_seconds(closing->start_ms - closing->watching_ms - CLOCK_SLACK_MS);
}

// Why a node's readings are missing or partial although its epilog ran; NULL if they are not.
static const char *find_omission(const char *node, const struct node_reports *combined,
                                 const struct timeline *timeline)
{
    const Record *record = timeline->described;

    if (!combined->closing || combined->has_batch_step)
        return NULL;
    if (combined->closing->not_sampled)
        return combined->closing->not_sampled;
    if (!(watching_since(combined->closing) <= timeline->start))
        return "nodes where the job began before jobeff did";
    if (record && record->batch_node && strcmp(record->batch_node, node) == 0)
        return "the batch script, which was not seen to start";
    return NULL;
}

static void set_coverage(struct node_summary *node, const struct node_reports *combined,
                         const struct timeline *timeline)
{
    bool has_rebooted = combined->closing && !combined->has_batch_step &&
                        combined->first_reading < watching_since(combined->closing);

    node->is_closed = combined->closing != NULL;
    node->omission = has_rebooted ? NULL : find_omission(node->name, combined, timeline);
    if (node->report_count == 0 || node->omission) {
        node->coverage = COVERAGE_NONE;
        node->totals = (struct values){0};
        node->step_count = NAN;
    } else if (combined->steps_running || combined->steps_lost || has_rebooted) {
        node->coverage = COVERAGE_CUT_OFF;
        node->was_read_to_the_end = combined->script_ended && !combined->steps_running;
    } else {
        node->coverage = combined->closing ? COVERAGE_WHOLE : COVERAGE_SO_FAR;
    }
    node->complete = node->coverage == COVERAGE_WHOLE;
    // Where no step ran, a metric without readings is 0, not unknown.
    if (node->step_count == 0 && (node->complete || node->ledger_count > 0))
        FOR_EACH_METRIC (metric)
            values_set(&node->totals, metric, node->totals.of[metric]);
}

// Sets the node's allocated CPUs and memory. Returns the time at which the job released it.
static double set_allocation(struct node_summary *node, const struct node_ref *refs, size_t count,
                             const struct node_reports *combined)
{
    double until = NAN, cpu_seconds = 0, memory_bytes = NAN;

    for (const struct node_ref *ref = refs; ref < refs + count; ref++) {
        // The epilog runs early on a node that a resize took away.
        if (ref->stretch->follows_resize && combined->closing && !combined->has_batch_step)
            continue;
        node->cpus = fmax(node->cpus, ref->cpus);
        memory_bytes = fmax(memory_bytes, ref->memory_bytes);
        cpu_seconds += ref->cpus * ref->stretch->active_seconds;
        until = fmax(until, ref->stretch->end);
    }
    node->cpu_allocated_seconds = count > 0 ? cpu_seconds : NAN;
    if (!isnan(memory_bytes) || (count > 0 && refs->stretch->allocation->n_node_memory_mib > 0))
        node->memory_allocated_bytes = memory_bytes;
    return until;
}

static void set_efficiencies(struct node_summary *node, const struct node_reports *combined,
                             const struct timeline *timeline, double held_until)
{
    double used = node_total(node, METRIC_CPU);
    double covered = node->cpu_allocated_seconds;

    if (!isnan(timeline->script_seconds)) {
        covered = node->cpus * timeline->script_seconds;
        held_until = timeline->script_end;
    }
    if (node->coverage == COVERAGE_CUT_OFF)
        covered -= node->cpus * fmax(held_until - combined->last_reading, 0);
    // Slurm counts whole seconds, and stops counting before the processes of a cancelled or
    // suspended job stop.
    double stopped = timeline->seen_suspended_seconds > 0 ? timeline->seen_suspended_seconds
                                                          : timeline->suspended_seconds;
    double watched = combined->last_reading - combined->first_reading;
    if (used > covered * CREDIBLE_EFFICIENCY || covered <= 0)
        covered = fmax(covered, node->cpus * (watched - stopped));

    node->cpu_measured_seconds = isnan(used) ? NAN : covered;
    node->cpu_efficiency = covered > 0 ? used / covered : NAN;
    node->memory_efficiency = node_total(node, METRIC_MEMORY_PEAK) / node->memory_allocated_bytes;
    node->cpu_average_hertz = average_hertz(&node->totals);

    double memory_over_time = node_total(node, METRIC_MEMORY_OVER_TIME);
    node->memory_average_bytes =
        memory_over_time == 0 ? 0 : memory_over_time / fmax(watched, covered / node->cpus);
    node->measured_seconds = isnan(covered) ? watched : covered / node->cpus;
    node->cpu_peak_cores =
        isnan(used) ? NAN
                    : fmax(node->cpu_peak_cores, to_4_places(node->cpu_efficiency * node->cpus));
}

// All the refs are to one node, and those from reports come first.
static int summarize_node(struct arena *arena, const struct node_ref *refs, size_t count,
                          const struct timeline *timeline, struct node_summary *node)
{
    Report **reports = arena_array(arena, count, sizeof(void *));
    size_t report_count = 0;

    if (!reports)
        return -1;
    for (; report_count < count && refs[report_count].report; report_count++)
        reports[report_count] = refs[report_count].report;
    *node = (struct node_summary){.name = refs->name,
                                  .cpus = NAN,
                                  .core_count = NAN,
                                  .cpu_peak_cores = NAN,
                                  .first_oom_time = NAN,
                                  .last_oom_time = NAN,
                                  .memory_allocated_bytes = NAN,
                                  .reports = reports,
                                  .report_count = report_count};

    struct node_reports combined = combine_reports(node);
    set_coverage(node, &combined, timeline);
    double held_until = set_allocation(node, refs + report_count, count - report_count, &combined);
    set_efficiencies(node, &combined, timeline, held_until);
    node->cpu_taken_seconds = node_cpu_taken(node);
    node->oom_victim =
        node_total(node, METRIC_OOM_KILLS) > 0 ? utf8_repair(arena, node->oom_victim) : NULL;
    if (summarize_sampling(arena, node) < 0 || summarize_environment(arena, node) < 0)
        return -1;
    return node->coverage == COVERAGE_NONE ? 0
                                           : summarize_gpus(arena, node, node->measured_seconds);
}

static int summarize_refs(struct arena *arena, struct node_ref *refs, size_t count,
                          const struct timeline *timeline, struct summary *summary)
{
    if (!(summary->nodes = arena_array(arena, count, sizeof *summary->nodes)))
        return -1;
    if (count > 0)
        qsort(refs, count, sizeof *refs, compare_refs);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && strcmp(refs[next].name, refs[first].name) == 0)
            next++;
        if (summarize_node(arena, refs + first, next - first, timeline,
                           &summary->nodes[summary->node_count++]) < 0)
            return -1;
    }
    return 0;
}

int summarize_nodes(struct arena *arena, const Run *run, const struct timeline *timeline,
                    struct summary *summary)
{
    struct buffer refs = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < timeline->stretch_count; i++)
        status = add_allocated_nodes(arena, &timeline->stretches[i], &refs);
    for (size_t i = 0; status == 0 && i < run->n_reports; i++) {
        struct node_ref ref = {.name = run->reports[i]->node, .report = run->reports[i]};
        status = buffer_append(&refs, &ref, sizeof ref);
    }
    if (status == 0)
        status = summarize_refs(arena, (struct node_ref *)refs.bytes,
                                refs.size / sizeof(struct node_ref), timeline, summary);
    buffer_free(&refs);
    return status;
}
