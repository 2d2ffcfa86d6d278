// SPDX-License-Identifier: GPL-2.0-or-later
// Functions that Slurm exports but declares in no installed header. Each takes Slurm's structures
// as opaque pointers, and is the same in every series from 22.05 to SLURM_LAST_CHECKED. For a later
// one, unpacker/source_check.c checks them against its source.
#pragma once

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

#include "common/util/base.h"

typedef void pack_job_fn(void *job, uint16_t show_flags, void *buffer, uint16_t protocol,
                         uid_t viewer, bool has_qos_lock);
typedef size_t xsize_fn(void *allocation);

// A level for each table of the association manager, with room to spare. The third is that of the
// QOS.
struct slurm_locks {
    int levels[16];
};
#define QOS_FOR_READING                                                                            \
    {                                                                                              \
        {                                                                                          \
            [2] = 1                                                                                \
        }                                                                                          \
    }
typedef void lock_fn(struct slurm_locks *locks);

// How a buffer starts. It is not used before buffers_are_as_known has passed.
struct slurm_buffer {
    uint32_t magic;
    uint8_t *bytes;
    uint32_t size, used;
};

struct buffer_calls {
    struct slurm_buffer *(*create_buf)(uint8_t *bytes, uint32_t size);
    struct slurm_buffer *(*init_buf)(uint32_t size);
    void (*free_buf)(struct slurm_buffer *buffer);
};

// Has the running Slurm make a buffer of known bytes, and sees where it puts them.
static inline bool buffers_are_as_known(const struct buffer_calls *calls)
{
    uint8_t bytes[77];
    struct slurm_buffer *buffer = calls->create_buf(bytes, sizeof bytes);

    if (!buffer || buffer->bytes != bytes || buffer->size != sizeof bytes || buffer->used != 0)
        return false;
    buffer->bytes = NULL;
    calls->free_buf(buffer);
    return true;
}

typedef void (*any_fn)(void);

// NULL if the library does not have it.
static inline any_fn find_function(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    any_fn function;

    memcpy(&function, &symbol, sizeof function);
    return function;
}

struct wanted_function {
    const char *name;
    void *place; // of the pointer to it
};

// Returns the name of the first that the library lacks, or NULL.
static inline const char *find_functions(void *library, const struct wanted_function *wanted,
                                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const any_fn function = find_function(library, wanted[i].name);
        if (!function)
            return wanted[i].name;
        memcpy(wanted[i].place, &function, sizeof function);
    }
    return NULL;
}
