// SPDX-License-Identifier: GPL-2.0-or-later
// The moments at which a run failed on a node, for marks in its series and charts.
#pragma once

#include "query/views/run/trace.h"

struct mark {
    double time; // NAN for none
    struct text label;
    double offset; // from the run's start, as sentences give it: it may be the run's very end
};

// The node's first OOM kill, and the run's first failed step or its script's crash.
enum { MARK_KILL, MARK_FAILURE, MARK_COUNT };

struct marks {
    struct mark of[MARK_COUNT];
};

// Their times lie within the run.
struct marks node_marks(const struct run_result *run, const struct node_summary *node);

// Puts the node's mark for a chart of that quantity in *mark, unless that is an earlier one. Only
// CPUs and memory have any.
void chart_mark(const struct run_result *run, const struct node_summary *node, quantity_t quantity,
                struct mark *mark);

// As node_marks, with each time moved to the start of the row of the series that holds it.
struct marks series_marks(const struct run_result *run, const struct node_summary *node);

// What happened in that row, or NULL.
const char *series_event(struct arena *arena, const struct marks *marks, const Sample *row);
