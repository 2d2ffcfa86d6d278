// SPDX-License-Identifier: GPL-2.0-or-later
// Where a run's CPU time went.
#include "query/base/die.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/run/parts.h"

#define NAME_COLUMNS 40

static struct text waiting_cell(double waiting_seconds, double cpu_seconds)
{
    return format_percent(waiting_seconds > 0 ? waiting_seconds / cpu_seconds : NAN);
}

static void show_table(struct output *out, const struct run_result *run, const char *heading,
                       struct list list)
{
    struct table table = TABLE_OF(out, heading, ">CPU time", ">Share", "?>Waiting");
    const struct usage_summary *rows = list.items;
    double cpu = values_shown(&run->summary->totals, METRIC_CPU);

    for (const struct usage_summary *row = rows; row < rows + list.count; row++)
        TABLE_ADD(&table, printable(run->arena, row->name, NAME_COLUMNS),
                  format_duration(row->cpu_seconds).chars,
                  format_percent(row->cpu_seconds / cpu).chars,
                  waiting_cell(row->cpu_waiting_seconds, row->cpu_seconds).chars);
    table_finish(&table);
}

static void show_ranks(struct output *out, const struct run_result *run)
{
    struct table table = TABLE_OF(out, "Node", ">Rank", ">CPU time", ">Waiting", "");

    FOR_EACH_NODE (node, run->summary) {
        const char *name = node_cell(out, run->arena, node);
        FOR_EACH_RANK (rank, node)
            TABLE_ADD(&table, name, format_number(rank->rank).chars,
                      format_duration(rank->cpu_seconds).chars,
                      format_percent(rank_waiting_share(rank)).chars,
                      table_bar(&table, rank_waiting_share(rank)).chars);
    }
    table_finish(&table);
}

void show_programs(struct output *out, const struct run_result *run, bool all_ranks)
{
    const struct sampling *sampling = &run->summary->sampling;
    struct list programs, libraries;

    if (isnan(sampling->count)) {
        output_gap(out);
        output_write(out, TEXT_PARAGRAPH,
                     "No programs were sampled. A sample takes about a second of CPU time.");
        return;
    }
    must_succeed(summarize_job_programs(run->arena, run->summary, &programs, &libraries));
    show_table(out, run, "Program", programs);
    show_table(out, run, "Library", libraries);
    if (all_ranks)
        show_ranks(out, run);
    output_gap(out);
    output_write(
        out, TEXT_PARAGRAPH,
        "These come from %s, %s. Waiting is time in MPI, OpenMP and GPU runtimes, with their real "
        "communication and MPI-IO. A program that has those linked in statically shows none.",
        format_count(sampling->count, "sample").chars,
        sampling->count < SAMPLES_MIN
            ? "which is too few to go by"
            : format_text(
                  "so a share may be off by %s",
                  format_count(ceil(100 * share_error(0.5, sampling->count)), "point").chars)
                  .chars);
}
