// SPDX-License-Identifier: GPL-2.0-or-later
// The series as a table, and the part of them that the user asked for.
#include <string.h>

#include "query/base/dates.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/run/run.h"

bool job_time_range(const struct run_result *run, const struct options *options, double *from,
                    double *to)
{
    const struct summary *summary = run->summary;
    double length = fmax(summary->end_time, summary->last_reading_time) - summary->start_time;

    *from = fmax(options->from, 0);
    *to = fmin(options->to, fmax(length, 1));
    if (!isnan(length) && *from < *to)
        return true;
    printf("\nThere is nothing to plot%s.\n",
           isnan(length) ? "" : ": --from is past the job's last reading");
    return false;
}

bool job_shows_time(const struct run_result *run, const struct options *options, double time,
                    double seconds)
{
    double offset = time - run->summary->start_time;
    return !(offset + seconds <= options->from) && !(offset >= options->to);
}

bool job_shows_item(const struct run_result *run, const struct options *options,
                    enum subject subject, const void *item)
{
    const struct cpu_point *cpu = item;
    const struct gpu_point *gpu = item;

    if (subject == SUBJECT_GPU_POINT)
        return job_shows_time(run, options, gpu->time, gpu->seconds);
    return !subjects[subject].is_series || job_shows_time(run, options, cpu->time, cpu->seconds);
}

bool job_shows_node(const struct options *options, const char *node)
{
    for (size_t i = 0; i < options->filter.n_nodes; i++)
        if (strcmp(options->filter.nodes[i], node) == 0)
            return true;
    return options->filter.n_nodes == 0;
}

void job_series(const struct run_result *run, const struct options *options)
{
    struct table table =
        TABLE_OF("Node", "Time", ">Cores busy", ">Memory", "?>Read/s", "?>Written/s");

    FOR_EACH_NODE (node, run->summary) {
        const char *name = printable(run->arena, node->name, CELL_CHARACTERS);
        struct sample_cursor cursor = {0};
        for (const Sample *sample; job_shows_node(options, node->name) &&
                                   (sample = result_next_sample(run, node->name, &cursor));) {
            double cores = sample_value(sample, METRIC_CPU);
            if (job_shows_time(run, options, (double)sample->time, sample->seconds))
                TABLE_ADD(&table, name, format_local_time((double)sample->time).chars,
                          isnan(cores) ? "-" : format_text("%.2f", cores).chars,
                          format_size(sample_value(sample, METRIC_MEMORY)).chars,
                          format_size(sample_value(sample, METRIC_READ)).chars,
                          format_size(sample_value(sample, METRIC_WRITTEN)).chars);
        }
    }
    table_finish(&table);
}
