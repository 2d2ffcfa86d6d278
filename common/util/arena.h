// SPDX-License-Identifier: GPL-2.0-or-later
// Allocations that are freed together. A zeroed arena is ready for use.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/util/base.h"

struct arena {
    struct arena_block *blocks;
};

// All of these return NULL when memory runs out. New memory is zeroed.
void *arena_array(struct arena *arena, size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void *arena_message(struct arena *arena, const ProtobufCMessageDescriptor *type);

// Also returns NULL for bytes that are no such message.
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                   size_t size);

// Moves all of the other arena's memory into this one.
void arena_adopt(struct arena *arena, struct arena *other);

void arena_free(struct arena *arena);
