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
typedef void *init_buf_fn(uint32_t size);
typedef void *xfer_buf_data_fn(void *buffer); // frees the buffer, but for its bytes
typedef size_t xsize_fn(void *allocation);
typedef void xfree_fn(void **allocation);

// How a buffer starts. Only its numbers are used, and only once buffer_is_as_known has passed.
struct slurm_buffer {
    uint32_t magic;
    const char *bytes;
    uint32_t size, used;
};

// For a buffer that init_buf has just made.
static inline bool buffer_is_as_known(const struct slurm_buffer *buffer, uint32_t size)
{
    return buffer->size == size && buffer->used == 0;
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
