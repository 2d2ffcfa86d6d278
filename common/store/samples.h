// SPDX-License-Identifier: GPL-2.0-or-later
// A node's series as rows of `samples`.
#pragma once

#include "common/store/sql.h"
#include "common/util/arena.h"

// Replaces the rows of that report from where its series begins.
void samples_put(struct store *store, int64_t row, const Report *report, const Series *series);

// Takes up to some hundred samples of one node, in their order.
typedef void samples_sink_fn(void *context, NodeSeries *series);

// Gives the run's samples by node and time. Its reports may have series that the table lacks.
void samples_read(struct store *store, int64_t id, const Run *run, samples_sink_fn *sink,
                  void *context);
