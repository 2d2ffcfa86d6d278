// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/report/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/model/node_list.h"
#include "common/report/format.h"

#define BOUND_SHARE 1.05
#define BAR_CELLS 20
#define LABEL_COLUMNS 18
#define NAME_CHARACTERS 40
#define NODE_LIST_CHARACTERS 40

static const struct {
    const char *state, *words;
} endings[] = {
    {"CANCELLED", "was cancelled"},
    {"TIMEOUT", "reached its time limit"},
    {"OUT_OF_MEMORY", "ran out of memory"},
    {"NODE_FAIL", "lost a node"},
    {"BOOT_FAIL", "lost a node that failed to boot"},
    {"PREEMPTED", "was preempted"},
    {"REQUEUED", "was requeued"},
    {"DEADLINE", "missed its deadline"},
};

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

static struct text ending_of(struct arena *arena, const struct summary *summary)
{
    if (summary->cancelled_by)
        return format_text("was cancelled by %s",
                           format_printable(arena, summary->cancelled_by, false, NAME_CHARACTERS));
    if (summary->failed_node && strcmp(summary->state, "NODE_FAIL") == 0)
        return format_text("lost its node %s",
                           format_printable(arena, summary->failed_node, false, NAME_CHARACTERS));
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (strcmp(summary->state, endings[i].state) == 0)
            return format_text("%s", endings[i].words);
    if (summary->signal > 0)
        return format_text("was ended by signal %.0f", summary->signal);
    if (summary->exit_code > 0)
        return format_text("failed (exit code %.0f)", summary->exit_code);
    if (strcmp(summary->state, "FAILED") == 0)
        return format_text("failed");
    if (summary->exit_code == 0)
        return format_text("finished (exit code 0)");
    return format_text(strcmp(summary->state, "UNKNOWN") == 0 ? "was last heard from" : "ended");
}

static void write_headline(FILE *out, struct arena *arena, const struct summary *summary, bool utf8)
{
    const char *name = format_printable(arena, summary->name, utf8, NAME_CHARACTERS);
    const char *nodes = format_printable(arena, summary->node_list, utf8, NODE_LIST_CHARACTERS);
    struct text attempt = format_text(", attempt %.0f,", summary->attempt);
    struct text elapsed = format_duration(summary->elapsed_seconds),
                ending = ending_of(arena, summary);
    const char *tense =
        strcmp(summary->state, "SUSPENDED") == 0 ? "is suspended after" : "has been running for";
    struct text what = summary_is_live(summary) ? format_text("%s %s", tense, elapsed.chars)
                       : !isnan(summary->start_time)
                           ? format_text("%s after %s", ending.chars, elapsed.chars)
                       : summary->has_record ? format_text("%s and never started", ending.chars)
                                             : ending;

    text_paragraph(out, 0, "Job %s%s%s%s%s %s%s%s.", format_job_id(summary).chars,
                   summary->name ? " (" : "", summary->name ? name : "", summary->name ? ")" : "",
                   summary->attempt > 1 ? attempt.chars : "", what.chars,
                   summary->node_list ? " on " : "", summary->node_list ? nodes : "");
}

static void write_gauge(FILE *out, const char *label, double fraction, struct text detail)
{
    char bar[BAR_CELLS + sizeof "[] "] = "";

    if (isfinite(fraction)) {
        int filled = (int)lround(fmin(fraction, 1) * BAR_CELLS);
        snprintf(bar, sizeof bar, "[%.*s%.*s] ", filled, "####################", BAR_CELLS - filled,
                 "....................");
    }
    text_paragraph(out, LABEL_COLUMNS + 6, "%-*s%5s %s%s", LABEL_COLUMNS, label,
                   format_percent(fraction).chars, bar, detail.chars);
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
    return format_text(
        "%s of %s core%s, %s used", format_number(summary->cpu_efficiency * cpus).chars,
        format_number(cpus).chars, cpus == 1 ? "" : "s", format_duration(used).chars);
}

static struct text memory_detail(const struct summary *summary)
{
    double peak = values_shown(&summary->totals, METRIC_MEMORY_PEAK);
    // With cache in the kernel's mark, an estimate that has reached its bound may be well too high.
    bool is_bound = summary->memory_peak_is_estimate &&
                    peak * BOUND_SHARE >= values_shown(&summary->totals, METRIC_MEMORY_BOUND) &&
                    peak * BOUND_SHARE < values_shown(&summary->totals, METRIC_MEMORY_WITH_CACHE);
    const char *kind = summary->totals.of[METRIC_OOM_KILLS] > 0             ? "at least"
                       : is_bound                                           ? "at most"
                       : !values_has(&summary->totals, METRIC_MEMORY_BOUND) ? "sampled peak"
                       : summary->memory_peak_is_estimate                   ? "peak about"
                                                                            : "peak";
    if (isnan(peak))
        return format_text("not measured");
    if (is_bound)
        peak = values_shown(&summary->totals, METRIC_MEMORY_BOUND);
    return format_text("%s %s", kind, format_size_of(peak, summary->memory_covered_bytes).chars);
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

static void write_oom_kills(FILE *out, const struct summary *summary)
{
    double kills = values_shown(&summary->totals, METRIC_OOM_KILLS);

    if (kills > 0)
        text_paragraph(
            out, 0, "%.0f process%s killed for lack of memory, %swithin %s of the start.", kills,
            kills == 1 ? " was" : "es were", kills == 1 ? "" : "the first ",
            format_duration(fmax(summary->first_oom_time - summary->start_time, 0) + 1).chars);
}

static void write_gauges(FILE *out, const struct summary *summary)
{
    write_gauge(out, "CPU Efficiency:", summary->cpu_efficiency, cpu_detail(summary));
    write_gauge(out, "Memory Efficiency:", summary->memory_efficiency, memory_detail(summary));
    if (summary->gpu_count > 0)
        write_gauge(out, "GPU Utilization:", summary->gpu_utilization, gpu_detail(summary));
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
    return (struct selection){list.count, format_printable(arena, node_list_compress(arena, list),
                                                           false, NODE_LIST_CHARACTERS)};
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

    write_headline(out, &arena, summary, style->utf8);
    if (summary->node_count > 0) {
        write_gauges(out, summary);
        write_oom_kills(out, summary);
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

void text_block(FILE *out, const struct summary *summary, const char *unheard, const char *help_url,
                bool has_history)
{
    static const char rule[] = "========================================";
    const struct text_style style = {.job_is_ending = true, .unheard = unheard};
    struct arena arena = {0};

    fprintf(out, "%.36s jobeff %.36s\n", rule, rule);
    text_summary(out, summary, &style);
    if (has_history)
        fprintf(out, "Details: jobeff-query %s\n", format_job_id(summary).chars);
    if (*help_url)
        fprintf(out, "Help: %s\n", format_printable(&arena, help_url, false, SIZE_MAX));
    fprintf(out, "%s%s\n", rule, rule);
    arena_free(&arena);
}
