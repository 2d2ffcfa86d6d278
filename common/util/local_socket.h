// SPDX-License-Identifier: GPL-2.0-or-later
// Messages on a Unix socket, with open files attached. Neither call waits, or allocates.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "common/util/base.h"

#define ATTACHED_FDS_MAX 64

struct attached {
    int fds[ATTACHED_FDS_MAX];
    size_t count;
};

// The parts make one message. `attached` may be NULL. Returns -1 with errno set.
int local_send(int socket, struct iovec *parts, size_t count, const struct attached *attached);

// As recv with those flags. The files are the caller's to close; with NULL they are dropped.
ssize_t local_receive(int socket, struct iovec *parts, size_t count, int flags,
                      struct attached *attached);

void attached_close(struct attached *attached);
