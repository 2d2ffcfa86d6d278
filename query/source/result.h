// SPDX-License-Identifier: GPL-2.0-or-later
// A run or a row that answered the user's question, ready for a view.
#pragma once

#include "common/analysis/advice/advice.h"
#include "common/analysis/summary/fields.h"

struct run_result {
    struct arena *arena; // lasts as long as the run does
    struct summary *summary;
    struct advice advice;
    NodeSeries *const *series; // in pieces, by node as strcmp orders them
    size_t series_count;
    double now; // on the collector's clock
};

// Fills in each node's steps, processes and cores.
void result_add_details(const struct run_result *run);

// Walks a node's samples in order of time. Start with a zeroed cursor; NULL marks the end.
struct sample_cursor {
    size_t piece, sample;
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
