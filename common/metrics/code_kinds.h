// SPDX-License-Identifier: GPL-2.0-or-later
// The kinds of code whose CPU time is counted apart. plugins/spank/programs/libraries.c says which
// library is of which kind.
#pragma once

#include <stdbool.h>

// These numbers are in messages: only append.
enum code_kind { CODE_OTHER, CODE_MPI, CODE_OPENMP, CODE_GPU, CODE_REFERENCE_BLAS, CODE_KINDS };

// A node counts the time of so many MPI ranks apart.
#define RANKS_MAX 512

static inline bool code_is_waiting(enum code_kind kind)
{
    return kind == CODE_MPI || kind == CODE_OPENMP || kind == CODE_GPU;
}
