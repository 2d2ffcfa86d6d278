// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/output.h"

#include "query/output/ops.h"

void output_write(struct output *out, enum text_kind kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vwrite(&out->writer, kind, format, arguments);
    va_end(arguments);
}

void output_gap(struct output *out)
{
    text_gap(&out->writer);
}

void output_link(struct output *out, const char *label, const char *url)
{
    out->ops->link(out, label, url);
}

void output_job_link(struct output *out, const char *words, const char *job)
{
    if (out->ops->job_link)
        out->ops->job_link(out, words, job);
}

void output_copyable(struct output *out, const char *lines)
{
    if (out->ops->copyable)
        out->ops->copyable(out, lines);
}

void output_mark_live(struct output *out)
{
    if (out->ops->mark_live)
        out->ops->mark_live(out);
}

const char *output_hint(const struct output *out, const char *hint)
{
    return out->is_page ? "" : hint;
}

void output_headline(struct output *out, const char *text, const char *state, enum outcome outcome)
{
    out->ops->headline(out, text, state, outcome);
}

void output_gauges(struct output *out, const struct gauge *gauges, size_t count)
{
    out->ops->gauges(out, gauges, count);
}

void output_facts(struct output *out, const struct facts *left, const struct facts *right)
{
    out->ops->facts(out, left, right);
}

void output_begin(struct output *out, enum section section, const char *title)
{
    if (out->ops->begin)
        out->ops->begin(out, section, title);
}

void output_end(struct output *out, enum section section)
{
    if (out->ops->end)
        out->ops->end(out, section);
}

void output_plot(struct output *out, const struct plot *plot)
{
    if (out->ops->plot)
        out->ops->plot(plot);
}

void output_charts(struct output *out, const struct chart_menu *menu)
{
    if (out->ops->charts)
        out->ops->charts(out, menu);
}

void output_trend(struct output *out, const struct trend *trend)
{
    if (out->ops->trend && trend->count > 0)
        out->ops->trend(out, trend);
}

void output_close(struct output *out)
{
    if (out->ops->close)
        out->ops->close(out);
}
