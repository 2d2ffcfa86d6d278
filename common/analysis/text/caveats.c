// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/caveats.h"

#include <math.h>

#include "common/analysis/summary/extra_cpus.h"
#include "common/analysis/summary/format.h"
#include "common/analysis/text/ending.h"
#include "common/analysis/text/waiting.h"

#define ALL_THREADS_BUSY 0.75
#define IDLE_SECONDS_MIN 20

static void write_threads_per_core(struct text_writer *out, const struct summary *summary)
{
    double threads = summary_threads_per_core(summary);

    if (threads > 1 && summary->cpu_efficiency < ALL_THREADS_BUSY)
        text_write(
            out, TEXT_PARAGRAPH,
            "Slurm counts each core as %.0f CPUs, so one busy thread on every core shows as %s.",
            threads, format_percent(1 / threads).chars);
}

static void write_extra_cpus(struct text_writer *out, const struct summary *summary)
{
    enum extra_cpus extra = summary_extra_cpus(summary);

    if (extra != EXTRA_NONE)
        text_write(out, TEXT_PARAGRAPH, "It asked for %s, and got %.0f%s.",
                   format_count(summary_cpus_asked(summary), "CPU").chars, summary->cpus,
                   extra == EXTRA_FOR_MEMORY           ? " with its memory (MaxMemPerCPU)"
                   : summary->request.site.whole_nodes ? ", as its partition gives whole nodes"
                   : summary->gpu_count > 0            ? " with its GPUs, or by a rule of this site"
                                                       : " by a rule of this site");
}

static void write_recent(struct text_writer *out, const struct summary *summary)
{
    const struct recent_figures *recent = &summary->recent;
    const struct text gpus = format_text(", %s of %s busy", format_number(recent->gpus_busy).chars,
                                         format_count(summary->gpu_count, "GPU").chars);

    if (!isnan(recent->cpu_cores))
        text_write(out, TEXT_PARAGRAPH, "In the last 2 minutes: %s of %s busy%s. Memory now: %s.",
                   format_number(recent->cpu_cores).chars, format_cores(summary->cpus).chars,
                   isnan(recent->gpus_busy) ? "" : gpus.chars,
                   isnan(recent->memory_bytes) ? "not measured"
                                               : format_size(recent->memory_bytes).chars);
    if (recent->idle_seconds >= IDLE_SECONDS_MIN)
        text_write(out, TEXT_PARAGRAPH, "It has been idle for %s.",
                   format_duration(recent->idle_seconds).chars);
    else if (recent->gpu_idle_seconds >= IDLE_SECONDS_MIN)
        text_write(out, TEXT_PARAGRAPH, "%s has been idle for %s.",
                   summary->gpu_count > 1 ? "One of its GPUs" : "Its GPU",
                   format_duration(recent->gpu_idle_seconds).chars);
}

static bool is_missing(const struct node_summary *node)
{
    return node->coverage == COVERAGE_NONE;
}

static bool is_cut_off(const struct node_summary *node)
{
    return node->coverage == COVERAGE_CUT_OFF && !node->was_read_to_the_end;
}

static bool is_idle(const struct node_summary *node)
{
    return node->step_count == 0;
}

struct selection {
    size_t count;
    const char *names;
};

static struct selection select_nodes(struct arena *arena, const struct summary *summary,
                                     bool (*matches)(const struct node_summary *))
{
    struct node_list list = {arena_array(arena, summary->node_count, sizeof(char *)), 0};

    for (size_t i = 0; list.names && i < summary->node_count; i++)
        if (matches(&summary->nodes[i]))
            list.names[list.count++] = summary->nodes[i].name;
    return (struct selection){list.count, format_name(arena, node_list_compress(arena, list))};
}

static void write_coverage(struct text_writer *out, struct arena *arena,
                           const struct summary *summary, const struct job_ending *ending)
{
    struct selection missing = select_nodes(arena, summary, is_missing);
    struct selection cut_off = select_nodes(arena, summary, is_cut_off);
    struct selection idle = select_nodes(arena, summary, is_idle);
    size_t covered = summary->node_count - missing.count;
    bool is_before_epilogs = ending || !summary->has_record;

    if (missing.count > 0 && covered == 0)
        text_write(out, TEXT_PARAGRAPH, "No readings have come from %s.", missing.names);
    else if (missing.count > 0 && ending && ending->missing_reason)
        text_write(out, TEXT_PARAGRAPH, "These figures cover %zu of %zu nodes, without %s: %s.",
                   covered, summary->node_count, missing.names, ending->missing_reason);
    else if (missing.count > 0)
        text_write(out, TEXT_PARAGRAPH, "These figures cover %zu of %zu nodes: %s from %s.",
                   covered, summary->node_count,
                   is_before_epilogs ? "no step reported" : "no readings have come", missing.names);
    if (idle.count > 0)
        text_write(out, TEXT_PARAGRAPH, "Idle: no step %s on %s.",
                   summary_is_live(summary) ? "has run" : "ran", idle.names);
    if (cut_off.count > 0 && !summary_is_live(summary))
        text_write(out, TEXT_PARAGRAPH, "Incomplete: the readings of %s stop before the job did.",
                   cut_off.names);
}

void text_omission(struct text_writer *out, const struct omission *omission)
{
    struct arena arena = {0};
    text_write(out, TEXT_OMISSION, "Not measured: %s.",
               format_printable(&arena, omission->text, false, SIZE_MAX));
    arena_free(&arena);
}

void text_caveats(struct text_writer *out, const struct summary *summary,
                  const struct job_ending *ending)
{
    struct arena arena = {0};

    if (summary->node_count > 0) {
        write_recent(out, summary);
        text_causes(out, summary);
        text_rank_waiting(out, summary);
        write_threads_per_core(out, summary);
        write_extra_cpus(out, summary);
        if (summary_shares_gpus(summary))
            text_write(out, TEXT_PARAGRAPH,
                       "It shared its GPU with other jobs; only its own processes count.");
        if (summary->gpu_utilization_is_estimate)
            text_write(
                out, TEXT_PARAGRAPH,
                "GPU utilization is an estimate from single readings, which can miss bursts.");
        if (summary->resized)
            text_write(out, TEXT_PARAGRAPH,
                       "It was resized: cores count for as long as each was held.");
        if (summary->suspended_seconds >= 1)
            text_write(out, TEXT_PARAGRAPH, "It was also suspended for %s, which is left out.",
                       format_duration(summary->suspended_seconds).chars);
        write_coverage(out, &arena, summary, ending);
    }
    for (size_t i = 0; i < summary->not_measured_count; i++)
        if (summary->not_measured[i].is_main)
            text_omission(out, &summary->not_measured[i]);
    arena_free(&arena);
}
