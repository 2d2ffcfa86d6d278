// SPDX-License-Identifier: GPL-2.0-or-later
// A folder of encoded Requests that wait to be stored, one in each file. Nodes use it while the
// collector is out of reach, and slurmctld for every record.
#pragma once

#include "common/buffer.h"
#include "common/failure.h"
#include "common/model/messages.pb-c.h"

#define NODE_SPOOL_DIR LOCALSTATEDIR "/spool/jobeff"
#define CONTROLLER_SPOOL_NAME "spool" // beside the store

enum durability {
    SURVIVES_PROCESS, // quick enough for slurmctld's lock
    SURVIVES_POWER_CUT,
};

// Makes the folder if need be.
int spool_put(const char *dir, const Request *request, enum durability durability,
              struct failure *failure);

// Must return 0 only once the requests, joined end to end, are committed.
typedef int spool_take_fn(void *context, const struct buffer *requests, struct failure *failure);

// Hands over the files in batches that fit a frame, and deletes those that were taken. A file that
// holds no Request is renamed to end in ".bad". Does nothing while another process drains the
// folder. Stops at the first failure, and at the deadline.
int spool_drain(const char *dir, spool_take_fn *take, void *context, int64_t deadline,
                struct failure *failure);
