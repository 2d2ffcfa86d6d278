// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/buckets.h"

#include <math.h>
#include <string.h>

// More than the settings allow.
#define NODE_BUCKETS_MAX 4096

size_t buckets_count(const Series *series)
{
    return series && series->columns > 0 && series->width_ms > 0 ? series->n_cells / series->columns
                                                                 : 0;
}

bool buckets_span(const Series *series, size_t bucket, struct span covered, struct span *span)
{
    int64_t edge = series->from_ms + (int64_t)bucket * series->width_ms;
    *span = (struct span){MAX(edge, covered.from_ms), MIN(edge + series->width_ms, covered.to_ms)};
    return span->to_ms > span->from_ms;
}

double buckets_value(const Series *series, size_t bucket, uint32_t column)
{
    cell_t cell =
        column < series->columns ? series->cells[bucket * series->columns + column] : CELL_UNKNOWN;
    return cell == CELL_UNKNOWN ? NAN : (double)(cell - 1);
}

// Puts the stored buckets in front of those that have changed. Either may be NULL. So is the result
// if both are, and when memory runs out.
static Series *splice(struct arena *arena, Series *stored, Series *latest, size_t most)
{
    if (!latest)
        return stored;
    if (buckets_count(stored) == 0 || stored->width_ms != latest->width_ms ||
        stored->columns != latest->columns)
        return latest;
    // It may exceed what is stored: series that were given up leave a gap.
    int64_t older = (latest->from_ms - stored->from_ms) / stored->width_ms;
    if (older <= 0 || (size_t)older + buckets_count(latest) > most)
        return latest;

    size_t older_cells = (size_t)older * stored->columns;
    Series *whole = arena_message(arena, &series__descriptor);
    if (!whole)
        return NULL;
    *whole = *stored;
    whole->n_cells = older_cells + latest->n_cells;
    if (!(whole->cells = arena_array(arena, whole->n_cells, sizeof(cell_t))))
        return NULL;
    memcpy(whole->cells, stored->cells, MIN(older_cells, stored->n_cells) * sizeof(cell_t));
    if (latest->n_cells > 0)
        memcpy(whole->cells + older_cells, latest->cells, latest->n_cells * sizeof(cell_t));
    return whole;
}

int report_carry_over(struct arena *arena, const Report *earlier, Report *later)
{
    Cores *cores = arena_array(arena, 1, sizeof *cores);
    Gpu *gpus = arena_array(arena, later->n_gpus, sizeof *gpus), **own = later->gpus;

    if (!cores || !gpus || !(later->gpus = arena_array(arena, later->n_gpus, sizeof(void *))))
        return -1;
    if (earlier->series_cut)
        SET_FIELD(later, series_cut, true);
    if (earlier->series &&
        !(later->series = splice(arena, earlier->series, later->series, NODE_BUCKETS_MAX)))
        return -1;
    if (later->cores && earlier->cores && earlier->cores->series) {
        *cores = *later->cores;
        later->cores = cores;
        if (!(cores->series =
                  splice(arena, earlier->cores->series, cores->series, DETAIL_BUCKETS_MAX)))
            return -1;
    }
    for (size_t i = 0; i < later->n_gpus; i++) {
        gpus[i] = *own[i];
        later->gpus[i] = &gpus[i];
        if (i < earlier->n_gpus && earlier->gpus[i]->series &&
            !(gpus[i].series =
                  splice(arena, earlier->gpus[i]->series, gpus[i].series, DETAIL_BUCKETS_MAX)))
            return -1;
    }
    return 0;
}

void report_drop_detail_series(Report *report)
{
    if (report->cores)
        report->cores->series = NULL;
    for (size_t i = 0; i < report->n_processes; i++)
        report->processes[i]->cpu_series = NULL;
    for (size_t i = 0; i < report->n_gpus; i++)
        report->gpus[i]->series = NULL;
}

void report_cut_series(Report *report)
{
    if (buckets_count(report->series) > 0)
        SET_FIELD(report, series_cut, true);
    report->series = NULL;
    report_drop_detail_series(report);
}
