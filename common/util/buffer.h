// SPDX-License-Identifier: GPL-2.0-or-later
// A run of bytes that grows. A zeroed buffer is empty.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/util/base.h"

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

// Lengthens the buffer and returns the new part, or NULL when memory runs out.
uint8_t *buffer_extend(struct buffer *buffer, size_t size);

int buffer_append(struct buffer *buffer, const void *bytes, size_t size);
int buffer_append_message(struct buffer *buffer, const ProtobufCMessage *message);
void buffer_free(struct buffer *buffer);
