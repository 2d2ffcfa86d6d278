// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/report/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/model/node_list.h"
#include "common/report/ending.h"
#include "common/report/format.h"

#define ALL_THREADS_BUSY 0.75

#define LABEL_COLUMNS 18

void text_paragraph(FILE *out, int indent, const char *format, ...)
{
    char *text;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;

    const char *line = text;
    for (int margin = 0; *line; margin = indent) {
        size_t room = (size_t)(TEXT_COLUMNS - margin), take = strlen(line);
        if (take > room) {
            const char *space = memrchr(line, ' ', room + 1);
            take = space ? (size_t)(space - line) : strcspn(line, " ");
        }
        fprintf(out, "%*s%.*s\n", margin, "", (int)take, line);
        line += take + strspn(line + take, " ");
    }
    free(text);
}

static void write_gauge(FILE *out, const char *label, double fraction, struct text detail)
{
    text_paragraph(out, LABEL_COLUMNS + 6, "%-*s%5s %s%s%s", LABEL_COLUMNS, label,
                   format_percent(fraction).chars, format_bar(fraction).chars,
                   isfinite(fraction) ? " " : "", detail.chars);
}

static double threads_per_core(const struct summary *summary)
{
    double threads = 1;

    FOR_EACH_NODE (node, summary)
        threads = fmax(threads, floor(node->cpus / node->core_count));
    return threads;
}

static void write_threads_per_core(FILE *out, const struct summary *summary)
{
    double threads = threads_per_core(summary);

    if (threads > 1 && summary->cpu_efficiency < ALL_THREADS_BUSY)
        text_paragraph(
            out, 0,
            "Slurm counts each core as %.0f CPUs, so one busy thread on every core shows as %s.",
            threads, format_percent(1 / threads).chars);
}

static struct text cpu_detail(const struct summary *summary)
{
    double used = values_shown(&summary->totals, METRIC_CPU), cpus = 0, allocated = 0;

    if (isnan(used))
        return format_text("not measured");
    if (isnan(summary->cpu_efficiency))
        return format_text("%s used", format_duration(used).chars);
    for (size_t i = 0; i < summary->node_count; i++) {
        if (values_has(&summary->nodes[i].totals, METRIC_CPU)) {
            cpus += summary->nodes[i].cpus;
            allocated += summary->nodes[i].cpu_allocated_seconds;
        }
    }
    if (summary->resized && summary->elapsed_seconds > 0)
        cpus = allocated / summary->elapsed_seconds;
    return format_text("%s of %s, %s used", format_number(summary->cpu_efficiency * cpus).chars,
                       format_count(cpus, threads_per_core(summary) > 1 ? "CPU" : "core").chars,
                       format_duration(used).chars);
}

static struct text memory_detail(const struct summary *summary)
{
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    bool is_bound = summary_peak_is_bound(summary);
    const char *kind = summary->totals.of[METRIC_OOM_KILLS] > 0             ? "at least"
                       : is_bound                                           ? "at most"
                       : !values_has(&summary->totals, METRIC_MEMORY_BOUND) ? "sampled peak"
                       : summary->memory_peak_is_estimate                   ? "peak about"
                                                                            : "peak";
    if (isnan(peak))
        return format_text("not measured");
    if (is_bound)
        peak = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    return format_text("%s %s", kind, format_size_of(peak, summary->memory_measured_bytes).chars);
}

static struct text gpu_detail(const struct summary *summary)
{
    double measured = (double)summary->gpus_measured;

    if (measured == 0)
        return format_text("not measured");
    return format_text("%s of %.0f GPU%s%s",
                       format_number(summary->gpu_utilization * measured).chars, measured,
                       measured == 1 ? "" : "s", measured < summary->gpu_count ? " measured" : "");
}

static struct text gpu_memory_detail(const struct summary *summary)
{
    double memory = 0;

    FOR_EACH_NODE (node, summary) {
        const struct gpu_summary *gpus = node->gpus.items;
        for (size_t i = 0; i < node->gpus.count; i++)
            if (!isnan(gpus[i].memory_peak_bytes + gpus[i].memory_total_bytes))
                memory += gpus[i].memory_total_bytes;
    }
    return format_text("peak %s",
                       format_size_of(summary->gpu_memory_efficiency * memory, memory).chars);
}

static void write_gauges(FILE *out, const struct summary *summary)
{
    write_gauge(out, "CPU Efficiency:", summary->cpu_efficiency, cpu_detail(summary));
    write_gauge(out, "Memory Efficiency:", summary->memory_efficiency, memory_detail(summary));
    if (summary->gpu_count > 0)
        write_gauge(out, "GPU Utilization:", summary->gpu_utilization, gpu_detail(summary));
    if (!isnan(summary->gpu_memory_efficiency))
        write_gauge(out, "GPU Memory:", summary->gpu_memory_efficiency, gpu_memory_detail(summary));
    if (summary->time_limit_seconds > 0)
        write_gauge(out, "Time Limit Used:", summary->elapsed_seconds / summary->time_limit_seconds,
                    format_text("%s of %s", format_duration(summary->elapsed_seconds).chars,
                                format_duration(summary->time_limit_seconds).chars));
}

static bool is_unheard(const struct node_summary *node)
{
    return node->coverage == COVERAGE_NONE;
}

static bool is_cut_off(const struct node_summary *node)
{
    return node->coverage == COVERAGE_CUT_OFF;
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

static void write_coverage(FILE *out, struct arena *arena, const struct summary *summary,
                           const struct text_style *style)
{
    struct selection unheard = select_nodes(arena, summary, is_unheard);
    struct selection cut_off = select_nodes(arena, summary, is_cut_off);
    struct selection idle = select_nodes(arena, summary, is_idle);
    size_t covered = summary->node_count - unheard.count;
    bool ahead_of_epilogs = style->job_is_ending || !summary->has_record;

    if (unheard.count > 0 && covered == 0)
        text_paragraph(out, 0, "No readings have come from %s.", unheard.names);
    else if (unheard.count > 0 && style->unheard)
        text_paragraph(out, 0, "These figures cover %zu of %zu nodes, without %s: %s.", covered,
                       summary->node_count, unheard.names, style->unheard);
    else if (unheard.count > 0)
        text_paragraph(out, 0, "These figures cover %zu of %zu nodes: %s from %s.", covered,
                       summary->node_count,
                       ahead_of_epilogs ? "no step reported" : "no readings have come",
                       unheard.names);
    if (idle.count > 0)
        text_paragraph(out, 0, "Idle: no step %s on %s.",
                       summary_is_live(summary) ? "has run" : "ran", idle.names);
    if (cut_off.count > 0 && !summary_is_live(summary))
        text_paragraph(out, 0, "Incomplete: the readings of %s stop before the job did.",
                       cut_off.names);
}

void text_omission(FILE *out, const struct omission *omission)
{
    struct arena arena = {0};
    text_paragraph(out, 2, "Not measured: %s.",
                   format_printable(&arena, omission->text, false, SIZE_MAX));
    arena_free(&arena);
}

void text_summary(FILE *out, const struct summary *summary, const struct text_style *style)
{
    struct arena arena = {0};

    text_headline(out, summary, style->utf8);
    if (summary->node_count > 0) {
        write_gauges(out, summary);
        text_oom_kills(out, summary);
        write_threads_per_core(out, summary);
        if (summary->resized)
            text_paragraph(out, 0, "It was resized: cores count for as long as each was held.");
        if (summary->suspended_seconds >= 1)
            text_paragraph(out, 0, "It was also suspended for %s, which is left out.",
                           format_duration(summary->suspended_seconds).chars);
        write_coverage(out, &arena, summary, style);
    }
    for (size_t i = 0; i < summary->not_measured_count; i++)
        if (summary->not_measured[i].is_main)
            text_omission(out, &summary->not_measured[i]);
    arena_free(&arena);
}
