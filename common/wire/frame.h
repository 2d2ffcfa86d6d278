// SPDX-License-Identifier: GPL-2.0-or-later
// Frames on a TCP connection: a 4-byte big-endian length, then a MUNGE credential, which signs and
// encrypts a Frame message and names its sender.
#pragma once

#include <sys/types.h>

#include "common/util/arena.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

#define FRAME_HEADER_BYTES 4

// MUNGE before 0.5.17 cannot decode a payload of more than about 767 KiB.
#define FRAME_BODY_MAX_BYTES (640 * KIB)

// Base64 adds a third, and MUNGE a few hundred bytes.
#define CREDENTIAL_MAX_BYTES (FRAME_BODY_MAX_BYTES / 3 * 4 + 4 * KIB)

#define ANY_READER ((uid_t)-1)

struct channel {
    int fd;                   // non-blocking
    const char *munge_socket; // empty for the default
    int64_t deadline;
};

// The credential's length, or 0 if the header is not one of ours.
size_t frame_length(const uint8_t header[FRAME_HEADER_BYTES]);

// Only `reader` can decode it.
int frame_send(const struct channel *channel, uid_t reader, const Frame *frame,
               struct failure *failure);

Frame *frame_decode(const struct channel *channel, struct arena *arena, const char *credential,
                    uid_t *sender, struct failure *failure);
Frame *frame_receive(const struct channel *channel, struct arena *arena, uid_t *sender,
                     struct failure *failure);

// Waits for the poll events. Fails with ETIMEDOUT at the deadline.
int channel_wait(const struct channel *channel, short events);
