// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/run/selection.h"

#include <string.h>

bool selected_time_range(struct output *out, const struct run_result *run,
                         const struct options *options, double *from, double *to)
{
    const struct summary *summary = run->summary;
    double length = fmax(summary->end_time, summary->last_reading_time) - summary->start_time;

    *from = fmax(options->from, 0);
    *to = fmin(options->to, fmax(length, 1));
    if (!isnan(length) && *from < *to)
        return true;
    output_gap(out);
    output_write(out, TEXT_LINE, "There is nothing to plot%s.",
                 isnan(length) ? "" : output_hint(out, ": --from is past the job's last reading"));
    return false;
}

bool is_time_selected(const struct run_result *run, const struct options *options, double time,
                      double seconds)
{
    double offset = time - run->summary->start_time;
    return !(offset + seconds <= options->from) && !(offset >= options->to);
}

bool is_item_selected(const struct run_result *run, const struct options *options,
                      enum subject subject, const void *item)
{
    const struct cpu_point *cpu = item;
    const struct gpu_point *gpu = item;

    if (subject == SUBJECT_GPU_POINT)
        return is_time_selected(run, options, gpu->time, gpu->seconds);
    return !subjects[subject].is_series || is_time_selected(run, options, cpu->time, cpu->seconds);
}

bool is_node_selected(const struct options *options, const char *node)
{
    for (size_t i = 0; i < options->filter.n_nodes; i++)
        if (strcmp(options->filter.nodes[i], node) == 0)
            return true;
    return options->filter.n_nodes == 0;
}
