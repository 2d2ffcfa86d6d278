// SPDX-License-Identifier: GPL-2.0-or-later
// What the other attempts of a run's job add up to.
#pragma once

#include "common/store/sql.h"
#include "common/util/buffer.h"

// The attempts of the job that was asked about last. Zeroed to begin with.
struct attempts_cache {
    struct buffer attempts;
};

OtherAttempts attempts_find(struct store *store, struct attempts_cache *cache, int64_t run,
                            int64_t job_id, int64_t uid);
