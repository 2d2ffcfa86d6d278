// SPDX-License-Identifier: GPL-2.0-or-later
// Runs side by side, with what changed, and how they scale.
#include <string.h>

#include "query/output/table.h"
#include "query/output/terminal.h"
#include "query/source/columns.h"
#include "query/views/groups/rollup.h"
#include "query/views/views.h"

// Within this share, a measured figure is the same.
#define NOISE_SHARE 0.02

// More runs get a line each.
#define SIDE_BY_SIDE_MAX 5
#define LABEL_COLUMNS 17
#define RUN_COLUMNS 12
#define PAGE_CELL_CHARACTERS 200

static const struct {
    const char *label, *field;
    enum style style;
    bool always; // else only if the runs differ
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

static const char *text_of(struct arena *arena, size_t line, const struct summary *summary,
                           size_t width)
{
    const struct column column = {.style = lines[line].style, .width = width};

    return column_text(arena, &column, cell_named(summary, lines[line].field));
}

static bool differ(struct arena *arena, size_t line, const struct summary *a,
                   const struct summary *b)
{
    const struct cell left = cell_named(a, lines[line].field),
                      right = cell_named(b, lines[line].field);

    return left.text && right.text ? strcmp(left.text, right.text) != 0
                                   : strcmp(text_of(arena, line, a, CELL_CHARACTERS),
                                            text_of(arena, line, b, CELL_CHARACTERS)) != 0;
}

// Two runs also get a column with the change.
static void show_side_by_side(struct output *out, struct arena *arena,
                              const struct summary *const *runs, size_t count)
{
    const char *cells[SIDE_BY_SIDE_MAX + 2] = {"Job"};

    for (size_t i = 0; i < count; i++)
        cells[i + 1] = must(arena_strdup(arena, format_job_id(runs[i]).chars));
    cells[count + 1] = "Change";

    struct table table = table_new(out, cells, count + 1 + (count == 2));
    table.follows_text = false;
    for (size_t line = 0; line < LENGTH(lines); line++) {
        const struct cell first = cell_named(runs[0], lines[line].field),
                          second = cell_named(runs[1], lines[line].field);
        const struct text change = change_of(lines[line].style, first.number, second.number);
        bool do_differ = false;
        cells[0] = lines[line].label;
        for (size_t i = 0; i < count; i++) {
            cells[i + 1] = text_of(arena, line, runs[i],
                                   out->is_page ? PAGE_CELL_CHARACTERS : CELL_CHARACTERS);
            do_differ |= differ(arena, line, runs[0], runs[i]);
        }
        cells[count + 1] = do_differ ? change.chars : "";
        if (do_differ || (lines[line].always && (first.text || !isnan(first.number))))
            table_add(&table, cells);
    }
    table_finish(&table);
}

static void show_in_lines(struct output *out, struct arena *arena,
                          const struct summary *const *runs, size_t count)
{
    struct table table = TABLE_OF(out, "Job", "State", ">Nodes", ">CPUs", "?>GPUs", ">Run time",
                                  ">CPU eff.", "?>Waiting", ">Memory peak");

    table.follows_text = false;
    table.spare = "Nodes,Waiting,State";
    for (const struct summary *const *run = runs; run < runs + count; run++)
        TABLE_ADD(&table, format_job_id(*run).chars, format_name(arena, (*run)->state),
                  format_number((*run)->nodes_held).chars, format_number((*run)->cpus).chars,
                  format_number((*run)->gpu_count > 0 ? (*run)->gpu_count : NAN).chars,
                  format_duration((*run)->elapsed_seconds).chars,
                  format_percent((*run)->cpu_efficiency).chars,
                  format_percent(summary_large_waiting(*run)).chars,
                  format_size(values_shown(&(*run)->totals, METRIC_MEMORY_PEAK)).chars);
    table_finish(&table);
}

// Only a run that did all its work, on one size and in one go, tells how long that takes.
static void show_how_they_scale(struct output *out, struct arena *arena,
                                const struct summary *const *runs, size_t count)
{
    struct timed_run *timed = must(arena_array(arena, count, sizeof *timed));
    size_t timed_count = 0;

    for (const struct summary *const *run = runs; run < runs + count; run++)
        if (summary_succeeded(*run) && !((*run)->attempt > 1) && !(*run)->resized &&
            (*run)->cpus > 0)
            timed[timed_count++] = (struct timed_run){(*run)->cpus, fmax((*run)->gpu_count, 0),
                                                      (*run)->elapsed_seconds};

    const struct scaling scaling = scaling_of(arena, timed, timed_count);
    if (scaling.count > 0)
        show_scaling(out, &scaling);
    if (scaling.count > 0 && timed_count < count)
        output_write(out, TEXT_PARAGRAPH, "That leaves out %s that did not succeed in one go.",
                     format_count((double)(count - timed_count), "run").chars);
}

int view_compare(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    size_t count = options->job_count;
    const struct summary **runs = must(arena_array(options->arena, count, sizeof(void *)));

    for (size_t i = 0; i < count; i++)
        if (!(runs[i] = source_one_run(source, &options->jobs[i]).summary))
            return source_no_match(source, &options->jobs[i]);
    for (size_t i = 0; i < count; i++)
        if (runs[i]->array_job_id == options->jobs[i].id.id && !options->jobs[i].id.has_first_task)
            refuse(options->jobs[i].as_typed, "is an array; name one of its tasks, as in 123_4");
    bool fits = count == 2 || out->is_page || !terminal.has_width ||
                LABEL_COLUMNS + (int)count * RUN_COLUMNS <= terminal.columns;
    (count <= SIDE_BY_SIDE_MAX && fits ? show_side_by_side : show_in_lines)(out, options->arena,
                                                                            runs, count);
    show_how_they_scale(out, options->arena, runs, count);
    return EXIT_FOUND;
}
