// SPDX-License-Identifier: GPL-2.0-or-later
// A run's series as data for charts.js, whose types describe the JSON. Only charts*.c include this.
#pragma once

#include "query/views/run/parts.h"
#include "query/views/run/trace.h"

struct charting {
    const struct run_result *run;
    struct arena *scratch;
    double from, to; // seconds from the job's start
    const struct node_summary **nodes;
    size_t node_count;
    json_t *charts;  // of the menu entry being made
    bool has_values; // in any chart so far
};

struct chart_kind {
    const char *title, *unit;
    quantity_t quantities[2];
    const char *names[2]; // the second is NULL if there is one line
};

enum {
    CHART_CPU,
    CHART_MEMORY,
    CHART_IO,
    CHART_PROCESSES,
    NODE_CHARTS,
    CHART_KINDS = NODE_CHARTS + 3 + GPU_EFFORTS
};
extern const struct chart_kind chart_kinds[CHART_KINDS];

// The longest time that one bucket covers.
double widest_sample(const struct charting *charting, const struct node_summary *node);
double widest_point(struct list points, size_t size, size_t seconds_offset);
#define WIDEST_POINT(points, type) widest_point(points, sizeof(type), offsetof(type, seconds))

// A grid over the chosen range. Each column is a whole number of buckets wide, and starts on a
// bucket's edge.
struct grid chart_grid(const struct charting *charting, double bucket_seconds, size_t most_columns);

// Adds a chart without lines to `charting`, and returns it. The unit "map" makes each line a row of
// shades, from values between 0 and 1.
json_t *chart_begin(struct charting *charting, const char *title, const char *unit,
                    struct grid grid, double limit);
void chart_add_line(json_t *chart, const char *name, const double *values, struct grid grid);

// Marks the first failure on those nodes, and their memory's peak, if a chart of that quantity has
// such marks.
void chart_add_marks(const struct charting *charting, json_t *chart,
                     const struct node_summary *const *nodes, size_t count, quantity_t quantity);

// Add every chart of one node, and of all nodes together.
void charts_of_node(struct charting *charting, const struct node_summary *node);
void charts_of_all(struct charting *charting);
