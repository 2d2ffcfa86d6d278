// SPDX-License-Identifier: GPL-2.0-or-later
// The series of a run's nodes. They wait in a stash, and only one node's are decoded at a time.
#pragma once

#include "common/wire/messages.pb-c.h"
#include "query/source/stash.h"

// Zeroed to begin with.
struct run_series {
    struct stash stash;
    struct buffer nodes, places;
    struct arena names, latest_arena;
    const NodeSeries *latest;
};

// Pieces must come by node, as strcmp orders them.
void run_series_add(struct run_series *series, const NodeSeries *piece);

// All of the node's samples, or NULL. They last until another node's are asked for.
const NodeSeries *run_series_of(struct run_series *series, const char *node);

static inline bool run_series_is_empty(const struct run_series *series)
{
    return series->nodes.size == 0;
}

// Leaves it empty.
void run_series_free(struct run_series *series);
