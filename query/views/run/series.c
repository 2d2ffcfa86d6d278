// SPDX-License-Identifier: GPL-2.0-or-later
// --series as a table.
#include "query/base/dates.h"
#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/views/run/failure.h"
#include "query/views/run/parts.h"
#include "query/views/run/selection.h"

void show_series(struct output *out, const struct run_result *run, const struct options *options)
{
    struct table table = TABLE_OF(out, "Node", "Time", ">Cores busy", ">Memory", "?>Read/s",
                                  "?>Written/s", "?Event");

    FOR_EACH_NODE (node, run->summary) {
        const char *name = printable(run->arena, node->name, CELL_CHARACTERS);
        const struct marks marks = series_marks(run, node);
        struct sample_cursor cursor = {0};
        for (const Sample *sample; is_node_selected(options, node->name) &&
                                   (sample = result_next_sample(run, node->name, &cursor));) {
            double cores = sample_value(sample, METRIC_CPU);
            const char *event = series_event(run->arena, &marks, sample);
            if (is_time_selected(run, options, (double)sample->time, sample->seconds))
                TABLE_ADD(&table, name, format_local_time((double)sample->time).chars,
                          isnan(cores) ? "-" : format_text("%.2f", cores).chars,
                          format_size(sample_value(sample, METRIC_MEMORY)).chars,
                          format_size(sample_value(sample, METRIC_READ)).chars,
                          format_size(sample_value(sample, METRIC_WRITTEN)).chars,
                          event ? event : "-");
        }
    }
    table_finish(&table);
}
