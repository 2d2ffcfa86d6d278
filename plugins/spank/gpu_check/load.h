// SPDX-License-Identifier: GPL-2.0-or-later
// A known load on a GPU, through the maker's runtime. That is loaded at run time, and needs no
// compiler.
#pragma once

#include "plugins/spank/gpus/driver.h"

#define LOAD_BYTES (1024 * MIB)

// The first GPU that the runtime offers.
struct loaded_gpu {
    char address[24];
    char uuid[40];     // without "GPU-" or "MIG-"; empty if the runtime does not tell
    uint32_t sm_count; // 0 if the load cannot be kept to one
};

struct load {
    const struct gpu_driver *driver;

    // Takes LOAD_BYTES of the GPU's memory.
    int (*open)(struct loaded_gpu *gpu, struct failure *failure);

    // Keeps all of it, or one SM, busy for some hundredths of a second.
    int (*work)(bool on_one_sm, struct failure *failure);

    // The maker's tool, and its arguments around the GPU's address. It must print CSV, in which
    // those headings start the columns of the busy percentage, the MiB in use and the watts.
    const char *tool, *before, *after, *headings[3];
};

extern const struct load cuda_load, hip_load;

struct symbol {
    const char *name;
    void *pointer;
};

// Loads the first library of the list that exists, and sets each pointer. Both lists end in NULL.
int load_symbols(const char *const *libraries, const struct symbol *symbols,
                 struct failure *failure);
