// SPDX-License-Identifier: GPL-2.0-or-later
// One of a run's tables as CSV: its nodes, steps and so on, or their series.
#include "query/output/csv.h"
#include "query/base/die.h"
#include "query/views/run/failure.h"
#include "query/views/run/run.h"
#include "query/views/run/selection.h"

// Stands for the nodes' own series, which are no subject.
#define NODE_SERIES SUBJECT_COUNT

struct writing {
    const struct run_result *run;
    const struct options *options;
    enum subject subject;
    const char *node;
    struct marks marks;
};

static enum subject subject_of(unsigned parts)
{
    static const struct {
        enum part part;
        enum subject table, series;
    } choices[] = {
        {PART_COUNTERS, SUBJECT_JOB, NODE_SERIES},
        {PART_STEPS, SUBJECT_STEP, SUBJECT_JOB},
        {PART_TASKS, SUBJECT_TASK, SUBJECT_JOB},
        {PART_CORES, SUBJECT_CORE, SUBJECT_CORE_POINT},
        {PART_GPUS, SUBJECT_GPU, SUBJECT_GPU_POINT},
        {PART_PROCESSES, SUBJECT_PROCESS, SUBJECT_PROCESS_POINT},
        {PART_PROGRAMS, SUBJECT_PROGRAM, SUBJECT_JOB},
    };
    bool of_series = parts & PART_BIT(PART_SERIES);

    for (size_t i = 0; i < LENGTH(choices); i++) {
        if (!(parts & PART_BIT(choices[i].part)))
            continue;
        if (of_series && choices[i].series == SUBJECT_JOB)
            refuse(NULL, "steps, tasks and programs have no series");
        return of_series ? choices[i].series : choices[i].table;
    }
    return of_series ? NODE_SERIES : SUBJECT_NODE;
}

// With NULL for the figures, the header.
static void print_row(const struct writing *writing, const void *figures)
{
    const struct summary *summary = writing->run->summary;
    enum subject subject = writing->subject;
    struct field field;

    csv_text(figures ? format_job_id(summary).chars : "job");
    if (subject != SUBJECT_JOB)
        csv_field(&(struct field){
            .type = FIELD_INTEGER, .text = figures ? NULL : "attempt", .number = summary->attempt});
    if (subject > SUBJECT_NODE)
        csv_text(figures ? writing->node : "node");
    for (size_t cursor = 0; subject == NODE_SERIES ? sample_field_next(figures, &cursor, &field)
                                                   : field_next(subject, figures, &cursor, &field);)
        csv_field(figures ? &field : &(struct field){.text = field.name});
    if (subject == NODE_SERIES)
        csv_text(figures ? series_event(writing->run->arena, &writing->marks, figures) : "event");
    csv_end_row();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of subjects
static void print_below(const struct writing *writing, enum subject subject, const void *figures)
{
    const void *item;

    if (subject == writing->subject &&
        is_item_selected(writing->run, writing->options, subject, figures))
        print_row(writing, figures);
    FOR_EACH_DETAIL (detail)
        for (size_t i = 0;
             subjects[detail].parent == subject && (item = detail_at(detail, figures, i)); i++)
            print_below(writing, detail, item);
}

void run_csv(const struct run_result *run, const struct options *options, bool is_first)
{
    struct writing writing = {run, options, .subject = subject_of(options->parts)};

    if (is_first && !options->no_header)
        print_row(&writing, NULL);
    if (writing.subject == SUBJECT_JOB)
        print_row(&writing, run->summary);
    FOR_EACH_NODE (node, run->summary) {
        struct sample_cursor cursor = {0};
        struct arena arena = {0};
        if (!is_node_selected(options, node->name))
            continue;
        writing.node = node->name;
        writing.marks = series_marks(run, node);
        if (writing.subject != NODE_SERIES) {
            const struct node_summary whole = result_whole_node(run, node, &arena);
            print_below(&writing, SUBJECT_NODE, &whole);
            arena_free(&arena);
        }
        for (const Sample *sample; writing.subject == NODE_SERIES &&
                                   (sample = result_next_sample(run, node->name, &cursor));)
            if (is_time_selected(run, options, (double)sample->time, sample->seconds))
                print_row(&writing, sample);
    }
}
