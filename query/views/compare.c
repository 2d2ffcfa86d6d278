// SPDX-License-Identifier: GPL-2.0-or-later
// Two runs side by side, with what changed.
#include <string.h>

#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/source/columns.h"
#include "query/views/views.h"

// Within this share, a measured figure is the same.
#define NOISE_SHARE 0.02

static const struct {
    const char *label, *field;
    enum style style;
    bool always; // else only if the two differ
} lines[] = {
    {"Name", "name", AS_TEXT, true},
    {"State", "state", AS_TEXT, true},
    {"Exit code", "exit_code", AS_COUNT, false},
    {"User", "user", AS_TEXT, false},
    {"Partition", "partition", AS_TEXT, false},
    {"Work folder", "work_dir", AS_TEXT, false},
    {"Node list", "node_list", AS_TEXT, true},
    {"Nodes", "nodes_held", AS_COUNT, false},
    {"CPUs", "cpus", AS_COUNT, true},
    {"Memory", "memory_allocated_bytes", AS_SIZE, true},
    {"GPUs", "gpu_count", AS_COUNT, false},
    {"Time limit", "time_limit_seconds", AS_DURATION, true},
    {"Run time", "elapsed_seconds", AS_DURATION, true},
    {"CPU time held", "cpu_allocated_seconds", AS_DURATION, true},
    {"CPU time used", "cpu_seconds", AS_DURATION, true},
    {"CPU efficiency", "cpu_efficiency", AS_PERCENT, true},
    {"CPU time waiting", "cpu_waiting_seconds", AS_DURATION, false},
    {"Busiest cores", "cpu_peak_cores", AS_NUMBER, true},
    {"Memory peak", "memory_peak_bytes", AS_SIZE, true},
    {"Memory efficiency", "memory_efficiency", AS_PERCENT, true},
    {"OOM kills", "oom_kills", AS_COUNT, false},
    {"GPU utilization", "gpu_utilization", AS_PERCENT, true},
    {"GPU SM activity", "gpu_sm_activity", AS_PERCENT, true},
    {"GPU occupancy", "gpu_sm_occupancy", AS_PERCENT, true},
    {"GPU tensor cores", "gpu_tensor_activity", AS_PERCENT, true},
    {"GPU bandwidth", "gpu_memory_bandwidth", AS_PERCENT, true},
    {"GPU memory", "gpu_memory_efficiency", AS_PERCENT, true},
    {"Read", "read_bytes", AS_SIZE, true},
    {"Written", "written_bytes", AS_SIZE, true},
    {"Waited for I/O", "io_stall_seconds", AS_DURATION, false},
    {"Threads", "threads_peak", AS_COUNT, false},
};

static struct cell cell_named(const struct summary *summary, const char *name)
{
    struct field field;

    if (summary->time_unlimited && strcmp(name, "time_limit_seconds") == 0)
        return (struct cell){NULL, INFINITY};
    for (size_t cursor = 0; field_next(SUBJECT_JOB, summary, &cursor, &field);)
        if (strcmp(field.name, name) == 0)
            return (struct cell){field.text, field.number};
    return (struct cell){NULL, NAN};
}

static struct text change_of(enum style style, double a, double b)
{
    double points = round(100 * b) - round(100 * a);

    if (style == AS_PERCENT && isfinite(a + b))
        return format_text("%+.0f point%s", points, fabs(points) == 1 ? "" : "s");
    if (style == AS_COUNT && isfinite(a + b))
        return format_text("%+.0f", b - a);
    if (!isfinite(a + b) || a == 0 || b == 0)
        return format_text("changed");
    if (fabs(b / a - 1) < NOISE_SHARE)
        return format_text("about the same");
    return b >= 2 * a ? format_text("x%s", format_number(b / a).chars)
                      : format_text("%+.0f%%", fmax(100 * (b / a - 1), -99));
}

static void show_comparison(struct output *out, struct arena *arena, const struct summary *a,
                            const struct summary *b)
{
    struct table table =
        TABLE_OF(out, "Job", format_job_id(a).chars, format_job_id(b).chars, "Change");

    table.follows_text = false;
    for (size_t i = 0; i < LENGTH(lines); i++) {
        const struct column column = {.style = lines[i].style, .width = CELL_CHARACTERS};
        const struct cell left = cell_named(a, lines[i].field),
                          right = cell_named(b, lines[i].field);
        const char *left_text = column_text(arena, &column, left),
                   *right_text = column_text(arena, &column, right);
        bool differ = left.text && right.text ? strcmp(left.text, right.text) != 0
                                              : strcmp(left_text, right_text) != 0;
        if (differ || (lines[i].always && (left.text || !isnan(left.number))))
            TABLE_ADD(&table, lines[i].label, left_text, right_text,
                      differ ? change_of(lines[i].style, left.number, right.number).chars : "");
    }
    table_finish(&table);
}

int view_compare(const struct source *source, struct output *out)
{
    const struct summary *summaries[2];

    for (size_t i = 0; i < LENGTH(summaries); i++)
        if (!(summaries[i] = source_one_run(source, &source->options->jobs[i]).summary))
            return source_no_match(source, &source->options->jobs[i]);
    for (size_t i = 0; i < LENGTH(summaries); i++)
        if (summaries[i]->array_job_id == source->options->jobs[i].id.id &&
            !source->options->jobs[i].id.has_first_task)
            refuse(source->options->jobs[i].as_typed,
                   "is an array; name one of its tasks, as in 123_4");
    show_comparison(out, source->options->arena, summaries[0], summaries[1]);
    return EXIT_FOUND;
}
