// SPDX-License-Identifier: GPL-2.0-or-later
// Job ids as people paste them.
#pragma once

#include "common/util/buffer.h"
#include "query/source/options.h"

// Appends a struct wanted_job for each id in the word. Returns NULL, or else the part of the word
// that is not an id.
const char *job_ids_parse(struct arena *arena, const char *word, struct buffer *jobs);

// Removes each id that an earlier one covers, and returns how many are left. Pasted squeue output
// needs this, as it has an array's id once for each task.
size_t job_ids_drop_repeats(struct wanted_job *jobs, size_t count);
