// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ASan sees an overrun only where each allocation has a block to itself.
#ifdef __SANITIZE_ADDRESS__
#define BLOCK_BYTES 0
#else
#define BLOCK_BYTES (4 * KIB)
#endif

struct arena_block {
    struct arena_block *next;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    if (size > 0 && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t needed = roundup(count * size, alignof(max_align_t));
    struct arena_block *block = arena->blocks;

    if (!block || block->capacity - block->used < needed) {
        size_t capacity = MAX(needed, BLOCK_BYTES);
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->capacity = capacity;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += needed;
    return block->bytes + block->used - needed;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_array(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text, *copy = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) >= 0) {
        copy = arena_strdup(arena, text);
        free(text);
    }
    va_end(arguments);
    return copy;
}

void *arena_message(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_array(arena, 1, type->sizeof_message);
    if (message)
        protobuf_c_message_init(type, message);
    return message;
}

static void *allocate(void *arena, size_t size)
{
    return arena_array(arena, 1, size);
}

static void keep(void *arena, void *pointer)
{
    (void)arena;
    (void)pointer;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                   size_t size)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, size, bytes);
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    while (other->blocks) {
        struct arena_block *block = other->blocks;
        other->blocks = block->next;
        block->next = arena->blocks;
        arena->blocks = block;
    }
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
