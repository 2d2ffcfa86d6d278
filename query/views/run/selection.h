// SPDX-License-Identifier: GPL-2.0-or-later
// The part of a run's series that --from, --to and -N select.
#pragma once

#include "query/views/run/run.h"

// Sets the range to draw, in seconds from the job's start. If it is empty, this tells the user and
// returns false.
bool selected_time_range(struct output *out, const struct run_result *run,
                         const struct options *options, double *from, double *to);

// Whether a bucket that starts at that Unix time overlaps the range.
bool is_time_selected(const struct run_result *run, const struct options *options, double time,
                      double seconds);

// The same for an item of a subject's list. One that is not a point of a series is always selected.
bool is_item_selected(const struct run_result *run, const struct options *options,
                      enum subject subject, const void *item);

bool is_node_selected(const struct options *options, const char *node);
