// SPDX-License-Identifier: GPL-2.0-or-later
// Asks /proc what the kernel's events do not tell of a process. That can hang with a file system.
#pragma once

#include <sys/types.h>

#include "common/util/buffer.h"
#include "plugins/spank/ledger/programs.h"
#include "plugins/spank/programs/libraries.h"

#define NO_RANK UINT32_MAX

struct found_mapping {
    uint64_t start, end;
    struct library library;
};

struct lookup {
    pid_t pid;
    uint64_t serial; // the asker's own
    bool wants_code; // as its exec or its mappings were not seen
    bool wants_rank;

    // The answer. The asker frees the buffer.
    bool is_found;
    char program[PROGRAM_NAME_BYTES];
    uint32_t rank;
    struct buffer code; // of struct found_mapping
};

// `folder` is the process's own in /proc.
void lookup_process(const char *folder, struct lookup *lookup);

// What a program is called, from the kernel's name for the process, the base name of its file, and
// its script, which may be NULL.
void program_name(char name[PROGRAM_NAME_BYTES], const char *process, const char *file,
                  const char *script);
