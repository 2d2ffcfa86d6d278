// SPDX-License-Identifier: GPL-2.0-or-later
// A run or a row that answered the user's question, ready for a view.
#pragma once

#include "common/analysis/advice/advice.h"
#include "common/analysis/summary/fields.h"
#include "query/source/run_series.h"

struct run_result {
    struct arena *arena; // lasts as long as the run does
    struct summary *summary;
    struct advice advice;
    struct run_series *series; // only while the run is being handed on
    double now;                // on the collector's clock
};

// Fills in each node's steps, processes, programs and cores, but none of their series.
void result_add_details(const struct run_result *run);

// A copy of the node with all its details and their series, which are in the arena.
struct node_summary result_whole_node(const struct run_result *run, const struct node_summary *node,
                                      struct arena *arena);

// Walks a node's samples in order of time. Start with a zeroed cursor; NULL marks the end. Walks
// over different nodes must not overlap.
struct sample_cursor {
    const NodeSeries *series;
    size_t next;
};
const Sample *result_next_sample(const struct run_result *run, const char *node,
                                 struct sample_cursor *cursor);

struct cell {
    const char *text; // NULL for a number
    double number;    // NAN if unknown
};

// The user's name, or NULL if unknown. Names are cached, since a look-up may ask a directory
// server.
const char *known_user_name(uint32_t uid);

// The store gives the number of a user or a group that has only running jobs. If the field is one
// of those two, this puts the name in its place.
struct cell cell_with_name(const char *field, struct cell cell);
