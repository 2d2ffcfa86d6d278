// SPDX-License-Identifier: GPL-2.0-or-later
// Bytes on a stream socket, with a deadline. Each call returns -1 with errno set, to ETIMEDOUT at
// the deadline and to ECONNRESET if the other end has gone.
#pragma once

#include "common/util/buffer.h"

// A packet is a 4-byte big-endian length, and that many bytes.
#define PACKET_HEADER_BYTES 4

struct channel {
    int fd;
    int64_t deadline;
};

// Waits for the poll events.
int channel_wait(const struct channel *channel, short events);

int channel_write(const struct channel *channel, const void *bytes, size_t size);
int channel_read(const struct channel *channel, void *bytes, size_t size);

int channel_send(const struct channel *channel, const struct buffer *packet);

// Replaces the buffer's contents. A packet of over `most` bytes fails with EMSGSIZE.
int channel_receive(const struct channel *channel, size_t most, struct buffer *packet);
