// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of nodes and of GPUs. However many there are, their outliers fit a few lines.
#include <stdlib.h>

#include "query/base/die.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/run/parts.h"

#define SHORT_TABLE 8

struct item {
    const struct node_summary *node;
    const struct gpu_summary *gpu;
    double busy, full; // NAN if not measured
    bool is_shown;
};

// What is not measured comes first.
static int by_figure(const void *left, const void *right, void *offset)
{
    double a = *(const double *)(*(const char *const *)left + *(size_t *)offset);
    double b = *(const double *)(*(const char *const *)right + *(size_t *)offset);
    return isnan(a) || isnan(b) ? COMPARE(isnan(b) != 0, isnan(a) != 0) : COMPARE(a, b);
}

// Marks that many of the lowest and highest items by the figure at `offset`. Returns the median.
static double mark_extremes(struct arena *arena, struct item *items, size_t count, size_t offset,
                            size_t lowest, size_t highest)
{
    struct item **order = must(arena_array(arena, count, sizeof(void *)));
    size_t unknown = 0;

    for (size_t i = 0; i < count; i++) {
        order[i] = &items[i];
        unknown += isnan(*(const double *)((const char *)&items[i] + offset)) != 0;
    }
    qsort_r(order, count, sizeof(void *), by_figure, &offset);
    for (size_t i = unknown; i < count; i++)
        order[i]->is_shown |= i < unknown + lowest || i + highest >= count;
    order[0]->is_shown |= unknown > 0;
    return unknown < count ? *(const double *)((const char *)order[(unknown + count) / 2] + offset)
                           : NAN;
}

static void show_items(const struct run_result *run, struct item *items, size_t count, bool all,
                       struct table table,
                       void (*add)(struct arena *, struct table *, const struct item *))
{
    double busy = NAN, full = NAN;
    size_t shown = 0;

    all |= count <= SHORT_TABLE;
    if (!all) {
        busy = mark_extremes(run->arena, items, count, offsetof(struct item, busy), 2, 1);
        full = mark_extremes(run->arena, items, count, offsetof(struct item, full), 0, 2);
    }
    for (size_t i = 0; i < count; i++) {
        if ((items[i].is_shown |= all)) {
            add(run->arena, &table, &items[i]);
            shown++;
        }
    }
    table_finish(&table);
    if (shown < count)
        output_write(table.out, TEXT_LINE,
                     "These are the outliers of %zu%s. Median: %s busy, %s of memory.", count,
                     output_hint(table.out, items->gpu ? " (--gpus)" : " (--nodes)"),
                     format_percent(busy).chars, format_percent(full).chars);
}

const char *node_cell(const struct output *out, struct arena *arena,
                      const struct node_summary *node)
{
    return printable(arena, node->name, out->is_page ? SIZE_MAX : CELL_CHARACTERS);
}

static void add_node(struct arena *arena, struct table *table, const struct item *item)
{
    const struct node_summary *node = item->node;

    TABLE_ADD(table, node_cell(table->out, arena, node), format_number(node->cpus).chars,
              format_duration(node_total(node, METRIC_CPU)).chars,
              format_duration(isnan(node->cpu_measured_seconds) ? node->cpu_allocated_seconds
                                                                : node->cpu_measured_seconds)
                  .chars,
              format_percent(node->cpu_efficiency).chars,
              format_percent(
                  large_waiting_share(node->sampling.waiting_seconds, node_total(node, METRIC_CPU)))
                  .chars,
              format_size(node_total(node, METRIC_MEMORY_PEAK)).chars,
              format_size(node->memory_allocated_bytes).chars,
              format_percent(node->memory_efficiency).chars);
}

void show_nodes(struct output *out, const struct run_result *run, bool all)
{
    const struct summary *summary = run->summary;
    struct item *items = must(arena_array(run->arena, summary->node_count, sizeof *items));
    const struct node_summary *killed_on = summary_oom_node(summary);

    FOR_EACH_NODE (node, summary)
        items[node - summary->nodes] = (struct item){node, NULL, node->cpu_efficiency,
                                                     node->memory_efficiency, node == killed_on};
    struct table table = TABLE_OF(out, "Node", ">CPUs", ">CPU time", ">Available", ">Eff.",
                                  "?>Waiting", ">Memory peak", ">Allocated", ">Eff.");
    table.spare = "Available,Allocated,CPU time,CPUs";
    show_items(run, items, summary->node_count, all, table, add_node);
}

static void add_gpu(struct arena *arena, struct table *table, const struct item *item)
{
    const struct gpu_summary *gpu = item->gpu;

    TABLE_ADD(table, node_cell(table->out, arena, item->node), format_number(gpu->gpu).chars,
              printable(arena, gpu->model, CELL_CHARACTERS), format_percent(gpu->utilization).chars,
              format_size_of(gpu->memory_peak_bytes, gpu->memory_total_bytes).chars,
              isnan(gpu->power_average_watts)
                  ? "-"
                  : format_text("%.0f W", gpu->power_average_watts).chars);
}

static void add_efforts(struct arena *arena, struct table *table, const struct item *item)
{
    const double *efforts = item->gpu->efforts;

    TABLE_ADD(table, node_cell(table->out, arena, item->node), format_number(item->gpu->gpu).chars,
              format_percent(efforts[EFFORT_SM]).chars,
              format_percent(efforts[EFFORT_OCCUPANCY]).chars,
              format_percent(efforts[EFFORT_TENSOR]).chars,
              format_percent(efforts[EFFORT_BANDWIDTH]).chars);
}

// For the GPUs that the table before has shown. The gauges have these for a single one.
static void show_efforts(struct output *out, const struct run_result *run, const struct item *items,
                         size_t count, bool all)
{
    const double *efforts = run->summary->gpu_efforts;

    if ((count == 1 && !all) || (isnan(efforts[EFFORT_SM]) && isnan(efforts[EFFORT_BANDWIDTH])))
        return;
    struct table table = TABLE_OF(out, "Node", ">GPU", "?>SM activity", "?>Occupancy",
                                  "?>Tensor cores", "?>Bandwidth");
    for (size_t i = 0; i < count; i++)
        if (items[i].is_shown)
            add_efforts(run->arena, &table, &items[i]);
    table_finish(&table);
}

void show_gpus(struct output *out, const struct run_result *run, bool all)
{
    size_t count = 0;

    FOR_EACH_NODE (node, run->summary)
        count += node->gpus.count;
    struct item *items = must(arena_array(run->arena, count, sizeof *items)), *item = items;
    FOR_EACH_NODE (node, run->summary)
        FOR_EACH_GPU (gpu, node)
            *item++ = (struct item){node, gpu, gpu->utilization,
                                    gpu->memory_peak_bytes / gpu->memory_total_bytes, false};
    show_items(run, items, count, all,
               TABLE_OF(out, "Node", ">GPU", "Model", ">Busy", ">Memory peak", ">Power"), add_gpu);
    show_efforts(out, run, items, count, all);
}
