// SPDX-License-Identifier: GPL-2.0-or-later
// Takes Requests out of a spool.
#pragma once

#include "common/wire/spool.h"

// Must return 0 only once the requests, joined end to end, are committed.
typedef int spool_take_fn(void *context, const struct buffer *requests, struct failure *failure);

// Hands over the files in batches that fit a frame, and deletes those that were taken. A file that
// holds no Request is renamed to end in ".bad", and 1 is then returned with a text to log. Waits
// while another process drains the folder. Fails at the first batch that is not taken, and
// at the deadline.
int spool_drain(const struct spool *spool, spool_take_fn *take, void *context, int64_t deadline,
                struct failure *failure);

bool spool_name_ends_in(const char *name, const char *ending);
