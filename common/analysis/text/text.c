// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/text/ending.h"
#include "common/analysis/text/gauges.h"
#include "common/util/node_list.h"

#define ALL_THREADS_BUSY 0.75

#define LABEL_COLUMNS 18

static size_t fold_columns = TEXT_COLUMNS;

void text_stop_folding(void)
{
    fold_columns = SIZE_MAX;
}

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
        size_t room = fold_columns - (size_t)margin, take = strlen(line);
        if (take > room) {
            const char *space = memrchr(line, ' ', room + 1);
            take = space ? (size_t)(space - line) : strcspn(line, " ");
        }
        fprintf(out, "%*s%.*s\n", margin, "", (int)take, line);
        line += take + strspn(line + take, " ");
    }
    free(text);
}

static void write_gauge(FILE *out, const struct gauge *gauge)
{
    text_paragraph(out, LABEL_COLUMNS + 6, "%-*s%5s %s%s%s", LABEL_COLUMNS,
                   format_text("%s:", gauge->label).chars, format_percent(gauge->fraction).chars,
                   format_bar(gauge->fraction).chars, isfinite(gauge->fraction) ? " " : "",
                   gauge->detail.chars);
}

static void write_threads_per_core(FILE *out, const struct summary *summary)
{
    double threads = summary_threads_per_core(summary);

    if (threads > 1 && summary->cpu_efficiency < ALL_THREADS_BUSY)
        text_paragraph(
            out, 0,
            "Slurm counts each core as %.0f CPUs, so one busy thread on every core shows as %s.",
            threads, format_percent(1 / threads).chars);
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

void text_caveats(FILE *out, const struct summary *summary, const struct text_style *style)
{
    struct arena arena = {0};

    if (summary->node_count > 0) {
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

void text_summary(FILE *out, const struct summary *summary, const struct text_style *style)
{
    struct gauge gauges[GAUGES_MAX];

    text_headline(out, summary, style->utf8);
    for (size_t i = 0, count = summary_gauges(summary, gauges); i < count; i++)
        write_gauge(out, &gauges[i]);
    text_caveats(out, summary, style);
}
