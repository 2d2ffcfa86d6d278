// SPDX-License-Identifier: GPL-2.0-or-later
// Fields may be added, never changed: docs/json.md is a contract.
#include <jansson.h>
#include <math.h>

#include "common/model/fields.h"
#include "query/views.h"

#define SCHEMA 1
#define SIGNIFICANT_DIGITS 12

static json_t *real_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *integer_or_null(double number)
{
    return isfinite(number) ? json_integer(llround(number)) : json_null();
}

static json_t *time_or_null(double time)
{
    return isfinite(time) ? json_string(format_iso_time(time).chars) : json_null();
}

static json_t *field_value(const struct field *field)
{
    switch (field->type) {
    case FIELD_TEXT:
        return field->text ? json_string(field->text) : json_null();
    case FIELD_INTEGER:
        return integer_or_null(field->number);
    case FIELD_TIME:
        return time_or_null(field->number);
    case FIELD_FLAG:
        return json_boolean(field->number != 0);
    default:
        return real_or_null(field->number);
    }
}

static void put(json_t *object, const char *key, json_t *value)
{
    must(json_object_set_new(object, key, value) == 0 ? object : NULL);
}

static void push(json_t *array, json_t *value)
{
    must(json_array_append_new(array, value) == 0 ? array : NULL);
}

// With the lists of details below it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of subjects
static json_t *subject_object(enum subject subject, const void *figures, bool with_series)
{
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
            push(list, subject_object(detail, item, with_series));
        put(object, subjects[detail].key, list);
    }
    return object;
}

static json_t *series_array(const struct found_run *run, const char *node)
{
    json_t *series = json_array();
    struct sample_cursor cursor = {0};

    for (const Sample *sample; (sample = found_next_sample(run, node, &cursor));) {
        json_t *point = json_object();
        put(point, "time", time_or_null((double)sample->time));
        put(point, "seconds", real_or_null(sample->seconds));
        FOR_EACH_METRIC (metric)
            if (metrics[metric].series.name)
                put(point, metrics[metric].series.name,
                    (metric_series_is_whole(metric) ? integer_or_null
                                                    : real_or_null)(sample_value(sample, metric)));
        push(series, point);
    }
    return series;
}

static json_t *attempts_object(const struct attempts *attempts)
{
    json_t *object = json_object();
    put(object, "count", json_integer((json_int_t)attempts->count));
    put(object, "elapsed_seconds", real_or_null(attempts->elapsed_seconds));
    put(object, "cpu_seconds", real_or_null(attempts->cpu_seconds));
    put(object, "cpu_allocated_seconds", real_or_null(attempts->cpu_allocated_seconds));
    put(object, "cpu_efficiency", real_or_null(attempts->cpu_efficiency));
    return object;
}

static json_t *job_object(struct arena *arena, const struct found_run *run,
                          const struct options *options)
{
    const struct summary *summary = run->summary;
    json_t *job = subject_object(SUBJECT_JOB, summary, false);
    json_t *nodes = json_array(), *reasons = json_array();

    for (size_t i = 0; i < summary->node_count; i++) {
        must(summarize_details(arena, &summary->nodes[i], summary->name) == 0 ? arena : NULL);
        json_t *node = subject_object(SUBJECT_NODE, &summary->nodes[i], options->series);
        if (options->series)
            put(node, "series", series_array(run, summary->nodes[i].name));
        push(nodes, node);
    }
    for (size_t i = 0; i < summary->not_measured_count; i++)
        push(reasons, json_string(summary->not_measured[i].text));
    put(job, "not_measured", reasons);
    put(job, "all_attempts", attempts_object(&run->attempts));
    put(job, "nodes", nodes);
    put(job, "advice", json_array());
    return job;
}

void view_json(const struct found *found, const struct options *options)
{
    json_t *answer = json_object(), *jobs = json_array();

    for (size_t i = 0; i < found_count(found); i++)
        push(jobs, job_object(found->arena, found_at(found, i), options));
    put(answer, "schema", json_integer(SCHEMA));
    put(answer, "jobs", jobs);
    // In ASCII, a name cannot reach a terminal as control characters.
    json_dumpf(answer, stdout,
               JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    putchar('\n');
    json_decref(answer);
}
