// SPDX-License-Identifier: GPL-2.0-or-later
// The thread that sends what no step waits for: running jobs' reports, ended jobs' files, and the
// spool. Whatever holds it up, those files stay until they have been sent or spooled.
#pragma once

#include "common/util/failure.h"

int outbox_start(struct failure *failure);

// For news: a step has begun or died, or a job has ended.
void outbox_wake(void);

// Waits for a pass that tries everything, whatever has failed lately.
int outbox_flush(int64_t deadline, struct failure *failure);

// Whether a job runs on the node, or an ended one has yet to be sent or spooled.
bool outbox_has_jobs(void);
