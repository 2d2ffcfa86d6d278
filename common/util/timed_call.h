// SPDX-License-Identifier: GPL-2.0-or-later
// A call on a thread of its own, so that the caller can stop waiting. This puts a deadline on calls
// that have none: libmunge, name look-ups, a GPU's driver, a hung file system. A process
// that has made one must not make another in a forked child.
#pragma once

#include "common/util/thread.h"

// The call owns `data` from here on, even if it cannot start (NULL). `discard` runs once the work
// is over and the call has been released.
struct timed_call *timed_call_start(void (*work)(void *data), void (*discard)(void *data),
                                    void *data);

// Returns the data if the work is over by the deadline, else NULL. Accepts NULL.
void *timed_call_wait(struct timed_call *call, int64_t deadline);

// Work that is not over goes on. Accepts NULL.
void timed_call_release(struct timed_call *call);
