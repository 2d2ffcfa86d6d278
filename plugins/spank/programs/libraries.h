// SPDX-License-Identifier: GPL-2.0-or-later
// What jobeff makes of a file of code, from its path and size alone.
#pragma once

#include "common/metrics/code_kinds.h"
#include "common/util/base.h"

enum library_role {
    ROLE_OWN,        // its time is of its kind
    ROLE_MPI_HELPER, // its time is MPI's in a process that has MPI; other programs use it too
    ROLE_SYSTEM,     // it works for whoever called it
};

// Small, as a process may have hundreds.
struct library {
    uint8_t kind, role; // an enum code_kind, and an enum library_role
    char name[46];      // empty for code that is in no file
};

// `path` is as the kernel names a mapping, and `bytes` is that mapping's length.
struct library library_at(const char *path, uint64_t bytes);
