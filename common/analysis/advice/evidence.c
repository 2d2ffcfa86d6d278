// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/evidence.h"

#include "common/analysis/summary/numbers.h"
#include "common/wire/buckets.h"
#include "common/wire/habits.h"

#define NO_WORK_SHARE 0.95
#define SHAPE_BUCKETS_MIN 6
#define IDLE_MEMORY_BYTES (64.0 * MIB)

// A suspended job looks idle in its series, so the series are not used beyond this share.
#define SUSPENDED_SHARE_MAX 0.05

static const Series *outline_of(const Report *report)
{
    return report->profile ? report->profile->outline : NULL;
}

static void add_to_slices(struct evidence *evidence, const Report *report, double start)
{
    const Series *outline = outline_of(report);
    struct span span;

    for (size_t i = 0; i < buckets_count(outline); i++) {
        double cpu_ms = buckets_value(outline, i, OUTLINE_CPU_MS);
        if (isnan(cpu_ms) || !buckets_span(outline, i, (struct span){0, report->end_ms}, &span))
            continue;
        double from =
            (to_seconds(report->start_ms + span.from_ms) - start) / evidence->slice_seconds;
        double to = (to_seconds(report->start_ms + span.to_ms) - start) / evidence->slice_seconds;
        for (int slice = (int)fmax(from, 0); slice < SLICES && slice < to; slice++)
            evidence->slices[slice] += cpu_ms / (double)(span.to_ms - span.from_ms) *
                                       (fmin(to, slice + 1) - fmax(from, slice));
    }
}

static void cut_slices(struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;
    double start = NAN, end = NAN;
    size_t buckets = 0;

    FOR_EACH_NODE (node, summary) {
        for (Report *const *each = node->reports; each < node->reports + node->report_count;
             each++) {
            if (!outline_of(*each))
                continue;
            start = fmin(start, to_seconds((*each)->start_ms));
            end = fmax(end, to_seconds((*each)->start_ms + (*each)->end_ms));
            buckets = MAX(buckets, buckets_count(outline_of(*each)));
        }
    }
    evidence->slice_seconds = (end - start) / SLICES;
    evidence->has_slices = evidence->is_all_measured && evidence->slice_seconds > 0 &&
                           summary->suspended_seconds <= SUSPENDED_SHARE_MAX * (end - start);
    evidence->has_shape = evidence->has_slices && buckets >= SHAPE_BUCKETS_MIN;
    FOR_EACH_NODE (node, summary)
        for (size_t i = 0; evidence->has_slices && i < node->report_count; i++)
            add_to_slices(evidence, node->reports[i], start);
}

static bool shows_use(const struct node_summary *node)
{
    return node->cpu_peak_cores >= IDLE_CORES ||
           node_total(node, METRIC_MEMORY_PEAK) >= IDLE_MEMORY_BYTES;
}

bool node_worked(const struct node_summary *node)
{
    return node->step_count > 0 || shows_use(node);
}

// The one step that srun does not start, in a job without a script, is the shell of salloc.
static bool was_never_used(const struct summary *summary)
{
    FOR_EACH_NODE (node, summary) {
        bool had_only_a_shell = node->step_count == 1 && node->profile &&
                                node->profile->has_most_tasks && node->profile->most_tasks == 0;
        if (shows_use(node) || !(node->step_count == 0 || had_only_a_shell))
            return false;
    }
    return !summary->is_batch && !summary_is_gpu_work(summary);
}

struct evidence evidence_gather(struct arena *arena, const struct summary *summary)
{
    struct evidence evidence = {arena, summary, .is_all_measured = summary->node_count > 0,
                                .threads_per_core = summary_threads_per_core(summary)};

    FOR_EACH_NODE (node, summary) {
        // While a job runs, every node's readings stop short of its end.
        evidence.is_all_measured &=
            values_has(&node->totals, METRIC_CPU) &&
            (node->coverage != COVERAGE_CUT_OFF || !summary_succeeded(summary));
        evidence.busy_nodes += node_worked(node);

        const struct habits habits = habits_decode(node->profile ? node->profile->habits : NULL);
        habits_join(&evidence.habits, &habits);
    }
    FOR_EACH_NODE (node, summary)
        if (values_has(&node->totals, METRIC_CPU))
            evidence.cores += node->cpus / evidence.threads_per_core;
    evidence.extra_cpus = summary_extra_cpus(summary);
    if (evidence.extra_cpus != EXTRA_NONE)
        evidence.cores =
            fmin(evidence.cores, ceil(summary_cpus_asked(summary) / evidence.threads_per_core));
    evidence.was_never_used = evidence.is_all_measured && was_never_used(summary);
    cut_slices(&evidence);
    return evidence;
}

static double idle_level(const struct evidence *evidence)
{
    return IDLE_CORES * fmax(evidence->busy_nodes, 1);
}

// The share of the run that is idle from slice `first` on, in the direction of `step`. It tests the
// average, so that a script's brief start-up does not end the idle stretch.
static double idle_from(const struct evidence *evidence, int first, int step)
{
    double sum = 0, level = idle_level(evidence);
    int longest = 0;

    for (int count = 1; count <= SLICES; count++) {
        double cores = evidence->slices[first + step * (count - 1)];
        sum += cores;
        if (cores < level && sum < level * count)
            longest = count;
    }
    return evidence->has_slices ? (double)longest / SLICES : NAN;
}

double evidence_idle_start(const struct evidence *evidence)
{
    return idle_from(evidence, 0, 1);
}

double evidence_idle_tail(const struct evidence *evidence)
{
    return idle_from(evidence, SLICES - 1, -1);
}

double evidence_idle(const struct evidence *evidence)
{
    int count = 0;

    for (int slice = 0; slice < SLICES; slice++)
        count += evidence->slices[slice] < idle_level(evidence);
    return evidence->has_slices ? (double)count / SLICES : NAN;
}

bool evidence_suggests_deadlock(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;

    return !isnan(summary->sampling.waiting_seconds) && !summary_succeeded(summary) &&
           !summary_is_gpu_work(summary) && !evidence_moved_much_data(evidence) &&
           summary->sampling.kind_seconds[CODE_MPI] >=
               NO_WORK_SHARE * values_shown(&summary->totals, METRIC_CPU);
}

bool evidence_moved_much_data(const struct evidence *evidence)
{
    FOR_EACH_NODE (node, evidence->summary)
        if (node->profile &&
            to_seconds((int64_t)node->profile->heavy_io_ms) >= node->measured_seconds / 4)
            return true;
    return false;
}

struct text evidence_stretch(const struct evidence *evidence, double share)
{
    double elapsed = round(evidence->summary->elapsed_seconds);
    double seconds = fmin(round(share * SLICES * evidence->slice_seconds), elapsed);

    return format_text("%s (%s of the run)", format_duration(seconds).chars,
                       format_percent(seconds / elapsed).chars);
}

bool node_memory_quarters(const struct node_summary *node, double quarters[4])
{
    const Series *outline =
        node->profile && node->ledger_count == 1 ? node->profile->outline : NULL;
    size_t count = buckets_count(outline);

    for (size_t i = 0; i < 4; i++)
        quarters[i] = NAN;
    for (size_t i = 0; i < count; i++)
        quarters[4 * i / count] =
            fmax(quarters[4 * i / count], buckets_value(outline, i, OUTLINE_MEMORY_KIB) * KIB);
    return count >= SHAPE_BUCKETS_MIN &&
           !isnan(quarters[0] + quarters[1] + quarters[2] + quarters[3]);
}

const char *evidence_place(const struct evidence *evidence, const struct node_summary *node)
{
    const char *place =
        evidence->summary->node_count > 1
            ? arena_printf(evidence->arena, " on %s", format_name(evidence->arena, node->name))
            : NULL;
    return place ? place : "";
}
