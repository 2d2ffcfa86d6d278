// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/buffer.h"

#include <stdlib.h>
#include <string.h>

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->capacity - buffer->size) {
        size_t capacity = MAX(buffer->size + size + 1, 2 * buffer->capacity);
        uint8_t *bytes = realloc(buffer->bytes, capacity);
        if (!bytes)
            return NULL;
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

int buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *room = buffer_extend(buffer, size);
    if (room && size > 0)
        memcpy(room, bytes, size);
    return room ? 0 : -1;
}

int buffer_append_message(struct buffer *buffer, const ProtobufCMessage *message)
{
    uint8_t *room = buffer_extend(buffer, protobuf_c_message_get_packed_size(message));
    if (room)
        protobuf_c_message_pack(message, room);
    return room ? 0 : -1;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
