// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/stash.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

#include "query/base/die.h"
#include "query/base/temporary.h"

// Enough for the full series of some 20 nodes.
#define MEMORY_BYTES (2 * MIB)

bool stash_is_large(const struct stash *stash)
{
    return stash->memory.size >= MEMORY_BYTES;
}

struct stashed stash_put(struct stash *stash, const struct buffer *encoded)
{
    size_t size = encoded->size;

    if (!stash->file && stash_is_large(stash))
        stash->file = temporary_file();
    if (stash->file && pwrite(fileno(stash->file), encoded->bytes, size, (off_t)stash->file_size) ==
                           (ssize_t)size) {
        stash->file_size += size;
        return (struct stashed){true, stash->file_size - size, size};
    }
    must_succeed(buffer_append(&stash->memory, encoded->bytes, size));
    return (struct stashed){false, stash->memory.size - size, size};
}

void *stash_get(const struct stash *stash, const struct stashed *places, size_t count,
                struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    struct buffer joined = {0};

    for (const struct stashed *place = places; place < places + count; place++) {
        uint8_t *room = must(buffer_extend(&joined, place->size));
        if (!place->is_in_file)
            memcpy(room, stash->memory.bytes + place->offset, place->size);
        else if (pread(fileno(stash->file), room, place->size, (off_t)place->offset) !=
                 (ssize_t)place->size)
            err(EXIT_UNREACHABLE, "cannot read a temporary file");
    }
    void *message = arena_unpack(arena, type, joined.bytes, joined.size);
    buffer_free(&joined);
    return message;
}

void stash_free(struct stash *stash)
{
    if (stash->file)
        fclose(stash->file);
    buffer_free(&stash->memory);
    *stash = (struct stash){0};
}
