// SPDX-License-Identifier: GPL-2.0-or-later
// A run with all its fields.
#include "query/base/die.h"
#include "query/views/run/failure.h"
#include "query/views/run/run.h"
#include "query/views/run/selection.h"

struct writing {
    const struct run_result *run;
    const struct options *options;
};

// With the lists of details below it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of subjects
static json_t *subject_object(const struct writing *writing, enum subject subject,
                              const void *figures)
{
    bool with_series = writing->options->parts & PART_BIT(PART_SERIES);
    json_t *object = json_object();
    struct field field;
    const void *item;

    for (size_t cursor = first_field_names_parent(subject);
         field_next(subject, figures, &cursor, &field);)
        put(object, field.name, field_value(&field));
    FOR_EACH_DETAIL (detail) {
        if (subjects[detail].parent != subject || (subjects[detail].is_series && !with_series))
            continue;
        json_t *list = json_array();
        for (size_t i = 0; (item = detail_at(detail, figures, i)); i++)
            if (is_item_selected(writing->run, writing->options, detail, item))
                push(list, subject_object(writing, detail, item));
        put(object, subjects[detail].key, list);
    }
    return object;
}

static json_t *series_array(const struct writing *writing, const struct node_summary *node)
{
    const struct marks marks = series_marks(writing->run, node);
    json_t *series = json_array();
    struct sample_cursor cursor = {0};
    struct field field;

    for (const Sample *sample; (sample = result_next_sample(writing->run, node->name, &cursor));) {
        if (!is_time_selected(writing->run, writing->options, (double)sample->time,
                              sample->seconds))
            continue;
        json_t *point = json_object();
        for (size_t index = 0; sample_field_next(sample, &index, &field);)
            put(point, field.name, field_value(&field));
        put(point, "event", text_or_null(series_event(writing->run->arena, &marks, sample)));
        push(series, point);
    }
    return series;
}

static json_t *attempts_object(const struct attempts *attempts)
{
    json_t *object = json_object();
    put(object, "count", json_integer((json_int_t)(attempts->earlier + attempts->later) + 1));
    put(object, "elapsed_seconds", real_or_null(attempts->elapsed_seconds));
    put(object, "cpu_seconds", real_or_null(attempts->cpu_seconds));
    put(object, "cpu_allocated_seconds", real_or_null(attempts->cpu_allocated_seconds));
    put(object, "cpu_efficiency", real_or_null(attempts->cpu_efficiency));
    return object;
}

static json_t *advice_array(const struct advice *advice)
{
    json_t *array = json_array();

    for (size_t i = 0; i < advice->note_count; i++) {
        json_t *note = json_object();
        put(note, "rule", json_string(rule_defaults[advice->notes[i].rule].name));
        put(note, "text", json_string(advice->notes[i].text));
        push(array, note);
    }
    return array;
}

static json_t *list_array(const struct writing *writing, enum subject subject, struct list list)
{
    json_t *array = json_array();

    for (size_t i = 0; i < list.count; i++)
        push(array,
             subject_object(writing, subject, (char *)list.items + i * subjects[subject].size));
    return array;
}

// The job's own of the lists that each node has.
static void put_programs(const struct writing *writing, json_t *job)
{
    const struct run_result *run = writing->run;
    const struct node_summary *node = summary_environment_node(run->summary);
    struct list programs, libraries;

    FOR_EACH_NODE (each, run->summary)
        must_succeed(summarize_programs(run->arena, each));
    must_succeed(summarize_job_programs(run->arena, run->summary, &programs, &libraries));
    put(job, "programs", list_array(writing, SUBJECT_PROGRAM, programs));
    put(job, "libraries", list_array(writing, SUBJECT_LIBRARY, libraries));
    put(job, "variables",
        node ? list_array(writing, SUBJECT_VARIABLE, node->variables) : json_null());
}

static json_t *node_object(const void *context, size_t index)
{
    const struct writing *writing = context;
    struct arena arena = {0};
    const struct node_summary node =
        result_whole_node(writing->run, &writing->run->summary->nodes[index], &arena);
    json_t *object = subject_object(writing, SUBJECT_NODE, &node);

    if (writing->options->parts & PART_BIT(PART_SERIES))
        put(object, "series", series_array(writing, &node));
    arena_free(&arena);
    return object;
}

void run_json(struct json_answer *answer, const struct run_result *run,
              const struct options *options)
{
    const struct writing writing = {run, options};
    const struct summary *summary = run->summary;
    const struct json_long_list nodes = {"nodes", summary->node_count, node_object, &writing};
    json_t *job = subject_object(&writing, SUBJECT_JOB, summary), *reasons = json_array();

    for (size_t i = 0; i < summary->not_measured_count; i++)
        push(reasons, json_string(summary->not_measured[i].text));
    put_programs(&writing, job);
    put(job, "not_measured", reasons);
    put(job, "all_attempts", attempts_object(&summary->attempts));
    put(job, nodes.key, json_null());
    put(job, "advice", advice_array(&run->advice));
    put(job, "changes", changes_array(&run->advice.changes));
    put(job, "saving", saving_object(&run->advice.changes, summary->elapsed_seconds));
    put(job, "script_lines", texts_array(run->advice.script_lines, run->advice.script_line_count));
    put(job, "cautions",
        texts_array(run->advice.changes.cautions, run->advice.changes.caution_count));
    json_answer_add_long(answer, job, &nodes);
}
