// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

// Copies what jobeff needs of a job_record_t. The strings are still Slurm's, so the copy is good
// only during the hook. NULL when memory runs out.
Record *record_copy(struct arena *arena, const void *job);
