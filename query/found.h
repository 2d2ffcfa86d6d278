// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that answered the user's question, ready for a view.
#pragma once

#include "common/buffer.h"
#include "common/model/summary.h"

struct found_run {
    struct summary *summary;
    struct attempts attempts; // of the same job, this one included
    const Reply *reply;
    uint32_t index; // in the reply
};

struct found {
    struct arena *arena;
    struct buffer runs; // of struct found_run, newest first within each answer
};

void found_add(struct found *found, const Reply *reply);
size_t found_count(const struct found *found);
const struct found_run *found_at(const struct found *found, size_t index);

// Walks a node's samples in order of time. Start with a zeroed cursor; NULL marks the end.
struct sample_cursor {
    size_t piece, sample;
};
const Sample *found_next_sample(const struct found_run *run, const char *node,
                                struct sample_cursor *cursor);

// NAN if unknown.
double sample_value(const Sample *sample, enum metric metric);

// For allocations: jobeff-query has nothing better to do than leave when memory runs out.
void *must(void *allocated);
