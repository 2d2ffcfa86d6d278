// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/run/charts.h"

#include <string.h>

#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/failure.h"
#include "query/views/run/selection.h"

#define SIGNIFICANT_DIGITS 4
#define BRIEF_SECONDS 3

// clang-format off
const struct chart_kind chart_kinds[CHART_KINDS] = {
    [CHART_CPU]       = {"CPUs busy",  "number",  {METRIC_CPU, METRIC_CPU_SYSTEM},    {"in all", "in the kernel"}},
    [CHART_MEMORY]    = {"Memory",     "bytes",   {METRIC_MEMORY, METRIC_CACHE},      {"in use", "page cache"}},
    [CHART_IO]        = {"I/O",        "rate",    {METRIC_READ, METRIC_WRITTEN},      {"read", "written"}},
    [CHART_PROCESSES] = {"Process count", "number", {METRIC_PROCESSES, METRIC_THREADS}, {"processes", "threads"}},
    {"GPU utilization", "percent", {GPU_BUSY},        {0}},
    {"GPU memory",      "bytes",   {GPU_MEMORY_USED}, {0}},
    {"GPU power",       "watts",   {GPU_WATTS},       {0}},
    {"GPU SM activity",      "percent", {GPU_EFFORT + EFFORT_SM},        {0}},
    {"GPU SM occupancy",     "percent", {GPU_EFFORT + EFFORT_OCCUPANCY}, {0}},
    {"GPU tensor cores",     "percent", {GPU_EFFORT + EFFORT_TENSOR},    {0}},
    {"GPU memory bandwidth", "percent", {GPU_EFFORT + EFFORT_BANDWIDTH}, {0}},
};
// clang-format on

double widest_sample(const struct charting *charting, const struct node_summary *node)
{
    struct sample_cursor cursor = {0};
    double widest = 0;

    for (const Sample *sample; (sample = result_next_sample(charting->run, node->name, &cursor));)
        widest = fmax(widest, sample->seconds);
    return widest;
}

double widest_point(struct list points, size_t size, size_t seconds_offset)
{
    double widest = 0;

    for (size_t i = 0; i < points.count; i++)
        widest = fmax(widest, *(const double *)((char *)points.items + i * size + seconds_offset));
    return widest;
}

struct grid chart_grid(const struct charting *charting, double bucket_seconds, size_t most_columns)
{
    double start = charting->run->summary->start_time, width = fmax(ceil(bucket_seconds), 1);

    width *= ceil((charting->to - charting->from) / (double)most_columns / width);
    double from = floor((start + charting->from) / width) * width;
    return (struct grid){from, width, (size_t)ceil((start + charting->to - from) / width)};
}

json_t *chart_begin(struct charting *charting, const char *title, const char *unit,
                    struct grid grid, double limit)
{
    json_t *chart =
        must(json_pack("{ss ss sI sI so s[]}", "title", title, "unit", unit, "from",
                       (json_int_t)(grid.from - floor(charting->run->summary->start_time)), "width",
                       (json_int_t)grid.width, "limit", real_or_null(limit), "lines"));

    push(charting->charts, chart);
    return chart;
}

void chart_add_line(json_t *chart, const char *name, const double *values, struct grid grid)
{
    bool is_map = strcmp(json_string_value(json_object_get(chart, "unit")), "map") == 0;
    json_t *list = json_array();

    // A map has the most values, and whole percentages are the shortest.
    for (size_t i = 0; i < grid.columns; i++)
        push(list, is_map && isfinite(values[i]) ? json_integer(llround(100 * values[i]))
                                                 : real_or_null(values[i]));
    push(json_object_get(chart, "lines"), must(json_pack("{ss so}", "name", name, "values", list)));
}

void chart_add_marks(const struct charting *charting, json_t *chart,
                     const struct node_summary *const *nodes, size_t count, quantity_t quantity)
{
    struct mark mark = {.time = NAN};
    double peak = NAN;

    for (size_t i = 0; i < count; i++) {
        chart_mark(charting->run, nodes[i], quantity, &mark);
        peak = fmax(peak, node_total(nodes[i], METRIC_MEMORY_PEAK));
    }
    // It may have come between two readings, and then no line reaches it.
    if (quantity == METRIC_MEMORY && !isnan(peak))
        put(chart, "peak", json_integer(llround(peak)));
    if (!isnan(mark.time))
        put(chart, "mark",
            must(json_pack("{sI ss}", "time", (json_int_t)llround(mark.offset), "label",
                           mark.label.chars)));
}

static bool has_values(const json_t *chart)
{
    const json_t *lines = json_object_get(chart, "lines");

    for (size_t line = 0; line < json_array_size(lines); line++) {
        const json_t *values = json_object_get(json_array_get(lines, line), "values");
        for (size_t i = 0; i < json_array_size(values); i++)
            if (!json_is_null(json_array_get(values, i)))
                return true;
    }
    return false;
}

// The node on which the run was killed or failed, or NULL.
static const struct node_summary *failed_node(const struct summary *summary)
{
    const struct node_summary *killed_on = summary_oom_node(summary);
    const struct failed_step *step = &summary->failed_step;

    if (killed_on || !summary_step_failed_by_itself(summary) || !step->is_node_sure)
        return killed_on;
    FOR_EACH_NODE (node, summary)
        if (strcmp(node->name, step->node) == 0)
            return node;
    return NULL;
}

static void explain_no_charts(struct output *out, const struct summary *summary)
{
    const char *reason = "none of its readings over time are in the store";

    if (isnan(summary->start_time))
        reason = "it never started";
    else if (summary_is_live(summary))
        reason = "its first readings have yet to come";
    else if (summary->elapsed_seconds < BRIEF_SECONDS)
        reason = "it ended too soon for readings over time";
    output_write(out, TEXT_PARAGRAPH, "There are no charts: %s.", reason);
}

// With NULL for the node, the entry is that of all nodes together.
static struct chart_menu_entry make_entry(struct charting *charting, struct arena *arena,
                                          const struct node_summary *node)
{
    struct arena scratch = {0};
    struct chart_menu_entry entry = {.node = node ? printable(arena, node->name, SIZE_MAX) : ""};

    charting->scratch = &scratch;
    charting->charts = json_array();
    if (node) {
        const struct node_summary whole = result_whole_node(charting->run, node, &scratch);
        charts_of_node(charting, &whole);
        entry.label = must(arena_printf(arena, "%s: CPU %s, memory %s", entry.node,
                                        format_percent(node->cpu_efficiency).chars,
                                        format_percent(node->memory_efficiency).chars));
    } else {
        charts_of_all(charting);
        entry.label = must(arena_printf(arena, "All %zu nodes", charting->node_count));
    }
    for (size_t i = 0; i < json_array_size(charting->charts) && !charting->has_values; i++)
        charting->has_values = has_values(json_array_get(charting->charts, i));

    char *json =
        must(json_dumps(charting->charts, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)));
    entry.json = must(arena_strdup(arena, json));
    free(json);
    json_decref(charting->charts);
    arena_free(&scratch);
    return entry;
}

void show_charts(struct output *out, const struct run_result *run, const struct options *options)
{
    struct charting charting = {
        run, .nodes = must(arena_array(run->arena, run->summary->node_count, sizeof(void *)))};

    FOR_EACH_NODE (node, run->summary)
        if (is_node_selected(options, node->name))
            charting.nodes[charting.node_count++] = node;
    if (run_series_is_empty(run->series) || charting.node_count == 0) {
        explain_no_charts(out, run->summary);
        return;
    }
    if (!selected_time_range(out, run, options, &charting.from, &charting.to))
        return;

    const struct node_summary *failed = failed_node(run->summary);
    struct arena arena = {0};
    struct chart_menu menu = {
        charting.from, charting.to,
        must(arena_array(&arena, charting.node_count + 1, sizeof *menu.entries)), .count = 0};
    if (charting.node_count > 1)
        menu.entries[menu.count++] = make_entry(&charting, &arena, NULL);
    for (size_t i = 0; i < charting.node_count; i++) {
        menu.first = charting.nodes[i] == failed ? menu.count : menu.first;
        menu.entries[menu.count++] = make_entry(&charting, &arena, charting.nodes[i]);
    }
    if (charting.has_values)
        output_charts(out, &menu);
    else
        explain_no_charts(out, run->summary);
    arena_free(&arena);
}
