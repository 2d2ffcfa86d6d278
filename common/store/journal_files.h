// SPDX-License-Identifier: GPL-2.0-or-later
// The numbered files of the journal. Only the newest is written to, and only at its end.
#pragma once

#include <limits.h>

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"

struct journal_files {
    char store[PATH_MAX]; // they lie beside it
    uint32_t newest;
    int fd; // of the newest, or -1 unless this process has begun it
    uint32_t size;
};

#define POSITION_IN(file, offset) ((uint64_t)(file) << 32 | (offset))
#define FILE_OF(position) ((uint32_t)((position) >> 32))

// Finds the newest file, and passes on its entries that are whole. Returns -1 if
// `take` does, or for a lack of memory or descriptors.
int journal_files_scan(struct journal_files *files,
                       int (*take)(void *context, const JournalEntry *), void *context);

// Whether someone has renamed, deleted or cut the file that is being written, or made it
// unreadable.
bool journal_files_are_disturbed(const struct journal_files *files);

// Begins the next file, which is ignored until it is published. That also deletes the files before
// `oldest_needed`. These three return -1 with errno set.
int journal_files_begin(struct journal_files *files);
int journal_files_publish(struct journal_files *files, uint32_t oldest_needed);
int journal_files_append(struct journal_files *files, const JournalEntry *entry);

void journal_files_close(struct journal_files *files);
void journal_files_delete_all(struct journal_files *files);

// Gives NULL if it is gone or damaged. Returns -1 for a lack of memory or descriptors, which may
// pass. Any thread may call this.
int journal_files_read(const struct journal_files *files, struct arena *arena, uint64_t position,
                       JournalEntry **entry);
