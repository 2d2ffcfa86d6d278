// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/gauges.h"

#include <string.h>

#include "common/analysis/summary/numbers.h"
#include "common/analysis/text/waiting.h"

// What a line of 80 columns has room for.
#define NODE_NAME_COLUMNS 7

// On a narrower line, a bar would leave no room for the figures.
#define BAR_COLUMNS_MIN 76

static struct text cpu_detail(const struct summary *summary)
{
    double used = values_shown(&summary->totals, METRIC_CPU), cpus = 0, longest = 0;

    if (isnan(used))
        return format_text("not measured");
    if (isnan(summary->cpu_efficiency))
        return format_text("%s used", format_duration(used).chars);
    for (size_t i = 0; i < summary->node_count; i++) {
        if (values_has(&summary->nodes[i].totals, METRIC_CPU)) {
            cpus += summary->nodes[i].cpus;
            longest = fmax(longest, summary->nodes[i].measured_seconds);
        }
    }
    if (summary->resized && longest > 0)
        cpus = summary->cpu_measured_seconds / longest;
    return format_text(
        "%s of %s, %s used", format_number(summary->cpu_efficiency * cpus).chars,
        format_count(cpus, summary_threads_per_core(summary) > 1 ? "CPU" : "core").chars,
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

// The sum of several nodes would hide that one of them was full.
static struct gauge memory_gauge(const struct summary *summary)
{
    const struct node_summary *node = summary_oom_node(summary);
    struct gauge gauge = {"Memory Efficiency", summary->memory_efficiency, memory_detail(summary)};
    struct arena arena = {0};

    if (!node || summary->node_count == 1 || !node_reached_memory_limit(node) ||
        isnan(node->memory_efficiency))
        return gauge;
    const char *name = format_name(&arena, node->name);
    gauge.fraction = node->memory_efficiency;
    gauge.detail = format_text(
        "OOM on %s: %s", strlen(name) <= NODE_NAME_COLUMNS ? name : "a node",
        format_size_of(node_total(node, METRIC_MEMORY_PEAK), node->memory_allocated_bytes).chars);
    arena_free(&arena);
    return gauge;
}

static const char *gpu_noun(const struct summary *summary)
{
    bool are_slices = true;

    FOR_EACH_NODE (node, summary)
        FOR_EACH_GPU (gpu, node)
            are_slices &= gpu->is_slice;
    return summary_shares_gpus(summary) ? "shared GPU" : are_slices ? "GPU slice" : "GPU";
}

static struct text gpu_detail(const struct summary *summary)
{
    double measured = (double)summary->gpus_measured;

    if (measured == 0)
        return format_text("not measured");
    return format_text("%s of %s%s", format_number(summary->gpu_utilization * measured).chars,
                       format_count(measured, gpu_noun(summary)).chars,
                       measured < summary->gpu_count ? " measured" : "");
}

static struct text gpu_memory_detail(const struct summary *summary)
{
    double memory = 0;

    FOR_EACH_NODE (node, summary)
        FOR_EACH_GPU (gpu, node)
            if (!isnan(gpu->memory_peak_bytes + gpu->memory_total_bytes))
                memory += gpu->memory_total_bytes;
    return format_text("peak %s",
                       format_size_of(summary->gpu_memory_efficiency * memory, memory).chars);
}

size_t summary_gauges(const struct summary *summary, struct gauge gauges[GAUGES_MAX])
{
    const double *efforts = summary->gpu_efforts;
    size_t count = 0;

    if (summary->node_count == 0)
        return 0;
    gauges[count++] =
        (struct gauge){"CPU Efficiency", summary->cpu_efficiency, cpu_detail(summary)};
    if (!isnan(summary_large_waiting(summary)))
        gauges[count++] = (struct gauge){"Of That, Waiting", summary_large_waiting(summary),
                                         waiting_detail(summary)};
    gauges[count++] = memory_gauge(summary);
    if (summary->gpu_count > 0)
        gauges[count++] =
            (struct gauge){"GPU Utilization", summary->gpu_utilization, gpu_detail(summary)};
    if (!isnan(efforts[EFFORT_SM]))
        gauges[count++] =
            (struct gauge){"GPU SM Activity", efforts[EFFORT_SM],
                           format_text("occupancy %s, tensor cores %s",
                                       format_percent(efforts[EFFORT_OCCUPANCY]).chars,
                                       format_percent(efforts[EFFORT_TENSOR]).chars)};
    if (!isnan(summary->gpu_memory_efficiency))
        gauges[count++] = (struct gauge){"GPU Memory", summary->gpu_memory_efficiency,
                                         gpu_memory_detail(summary)};
    if (!isnan(efforts[EFFORT_BANDWIDTH]))
        gauges[count++] = (struct gauge){"GPU Bandwidth", efforts[EFFORT_BANDWIDTH],
                                         format_text("of what its memory can move")};
    if (summary->time_limit_seconds > 0)
        gauges[count++] =
            (struct gauge){"Time Limit Used",
                           time_limit_used(summary->elapsed_seconds, summary->time_limit_seconds),
                           format_text("%s of %s", format_duration(summary->elapsed_seconds).chars,
                                       format_duration(summary->time_limit_seconds).chars)};
    return count;
}

void text_gauges(struct text_writer *out, const struct gauge *gauges, size_t count)
{
    for (const struct gauge *gauge = gauges; gauge < gauges + count; gauge++) {
        bool has_bar = isfinite(gauge->fraction) && out->columns >= BAR_COLUMNS_MIN;
        text_write(out, TEXT_GAUGE, "%-*s%*s %s%s%s", GAUGE_LABEL_COLUMNS,
                   format_text("%s:", gauge->label).chars, GAUGE_PERCENT_COLUMNS,
                   format_percent(gauge->fraction).chars,
                   has_bar ? format_bar(gauge->fraction).chars : "", has_bar ? " " : "",
                   gauge->detail.chars);
    }
}
