// SPDX-License-Identifier: GPL-2.0-or-later
// Job ids as people paste them.
#pragma once

#include "common/util/arena.h"
#include "common/util/buffer.h"

#include "common/wire/messages.pb-c.h"

struct wanted_job {
    const char *as_typed;
    JobId id;
    const char *step; // from 123.batch, or NULL
};

// Appends a struct wanted_job for each id in the word. Returns the part that is no id, or NULL.
const char *job_ids_parse(struct arena *arena, const char *word, struct buffer *jobs);
