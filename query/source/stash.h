// SPDX-License-Identifier: GPL-2.0-or-later
// Encoded messages that are put aside, and fetched again. The first few MiB stay in memory, and
// the rest go to a temporary file. Where that cannot be written, they stay in memory too.
#pragma once

#include <stdio.h>

#include "common/util/arena.h"
#include "common/util/buffer.h"

// Zeroed to begin with.
struct stash {
    struct buffer memory;
    FILE *file;
    size_t file_size;
};

struct stashed {
    bool is_in_file;
    size_t offset, size;
};

struct stashed stash_put(struct stash *stash, const struct buffer *encoded);

// Decodes `count` messages of one type as one, which has the elements of all their lists. Returns
// NULL as arena_unpack does.
void *stash_get(const struct stash *stash, const struct stashed *places, size_t count,
                struct arena *arena, const ProtobufCMessageDescriptor *type);

// Whether it has outgrown its room in memory.
bool stash_is_large(const struct stash *stash);

// Leaves it empty.
void stash_free(struct stash *stash);
