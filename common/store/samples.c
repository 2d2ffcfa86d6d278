// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/store/tables.h"
#include "common/util/buffer.h"
#include "common/wire/buckets.h"

#define SAMPLES_IN_A_PIECE 256

// The columns of store->get_samples.
enum { COLUMN_REPORT, COLUMN_TIME, COLUMN_SECONDS, COLUMN_FIRST_METRIC };

struct held_sample {
    Sample sample;
    double values[METRIC_COUNT];
};

static int64_t time_of(const Report *report, int64_t ms)
{
    return (report->start_ms + ms) / SECOND_MS;
}

static void add_value(struct held_sample *held, enum metric metric, double value)
{
    held->sample.known |= METRIC_BIT(metric);
    held->values[held->sample.n_values++] = value;
}

// Returns false if no reading covers the bucket.
static bool from_bucket(const Report *report, const Series *series, size_t bucket,
                        struct held_sample *held)
{
    struct span span;

    if (!buckets_span(series, bucket, (struct span){0, report->end_ms}, &span))
        return false;
    held->sample = (Sample)SAMPLE__INIT;
    held->sample.time = time_of(report, span.from_ms);
    held->sample.seconds = (double)(span.to_ms - span.from_ms) / 1000;
    held->sample.values = held->values;
    FOR_EACH_METRIC (metric) {
        double value = metrics[metric].series.name
                           ? metric_in_series(metric, buckets_value(series, bucket, metric),
                                              held->sample.seconds)
                           : NAN;
        if (isfinite(value))
            add_value(held, metric, value);
    }
    return true;
}

static void put_sample(struct store *store, int64_t row, const Sample *sample)
{
    sqlite3_stmt *put = sql_bind(store, store->put_sample, "ii", row, sample->time);
    int column = 3;

    if (!put)
        return;
    sqlite3_bind_double(put, column++, sample->seconds);
    FOR_EACH_METRIC (metric) {
        double value = sample_value(sample, metric);
        if (isfinite(value))
            sqlite3_bind_double(
                put, column, metric_series_is_whole(metric) ? value : round(value * SCALED_UNITS));
        column += metrics[metric].series.name != NULL;
    }
    sql_step(store, put);
}

void samples_put(struct store *store, int64_t row, const Report *report, const Series *series)
{
    struct held_sample held;

    if (buckets_count(series) == 0)
        return;
    SQL_RUN(store, "DELETE FROM samples_data WHERE report = ?1 AND time >= ?2", "ii", row,
            time_of(report, series->from_ms));
    for (size_t i = 0; i < buckets_count(series); i++)
        if (from_bucket(report, series, i, &held))
            put_sample(store, row, &held.sample);
}

static void from_row(sqlite3_stmt *row, struct held_sample *held)
{
    int column = COLUMN_FIRST_METRIC;

    held->sample = (Sample)SAMPLE__INIT;
    held->sample.time = sqlite3_column_int64(row, COLUMN_TIME);
    held->sample.seconds = sqlite3_column_double(row, COLUMN_SECONDS);
    FOR_EACH_METRIC (metric) {
        if (!metrics[metric].series.name)
            continue;
        if (sqlite3_column_type(row, column) != SQLITE_NULL)
            add_value(held, metric, sqlite3_column_double(row, column));
        column++;
    }
}

static void keep(struct store *store, struct buffer *samples, const struct held_sample *held)
{
    if (buffer_append(samples, held, sizeof *held) < 0)
        sql_fail(store, "out of memory");
}

static void collect(struct store *store, int64_t id, const Report *report, struct buffer *samples)
{
    size_t later = buckets_count(report->series);
    struct held_sample held;

    for (sqlite3_stmt *row =
             sql_bind(store, store->get_samples, "itii", id, report->node, (int64_t)report->id,
                      later > 0 ? time_of(report, report->series->from_ms) : INT64_MAX);
         sql_step(store, row);) {
        from_row(row, &held);
        keep(store, samples, &held);
    }
    for (size_t i = 0; i < later; i++)
        if (from_bucket(report, report->series, i, &held))
            keep(store, samples, &held);
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const Sample *)left)->time, ((const Sample *)right)->time);
}

static void pass_on(char *node, struct buffer *samples, samples_sink_fn *sink, void *context)
{
    struct held_sample *held = (struct held_sample *)samples->bytes;
    size_t count = samples->size / sizeof *held;
    Sample *piece[SAMPLES_IN_A_PIECE];
    NodeSeries series = NODE_SERIES__INIT;

    series.node = node;
    series.samples = piece;
    if (count > 0)
        qsort(held, count, sizeof *held, by_time);
    for (size_t i = 0; i < count; i++) {
        held[i].sample.values = held[i].values;
        piece[series.n_samples++] = &held[i].sample;
        if (series.n_samples == LENGTH(piece) || i + 1 == count) {
            sink(context, &series);
            series.n_samples = 0;
        }
    }
    samples->size = 0;
}

void samples_read(struct store *store, int64_t id, const Run *run, samples_sink_fn *sink,
                  void *context)
{
    struct buffer samples = {0};

    // They are loaded in order of their nodes.
    for (size_t i = 0; !store->fault && i < run->n_reports; i++) {
        const Report *report = run->reports[i];
        collect(store, id, report, &samples);
        if (i + 1 == run->n_reports || strcmp(report->node, run->reports[i + 1]->node) != 0)
            pass_on(report->node, &samples, sink, context);
    }
    buffer_free(&samples);
}
