// SPDX-License-Identifier: GPL-2.0-or-later
// Opening a file of /proc or of a cgroup costs several times what reading it does. So the first of
// those that a step reads at every scan stay open. Each holds a descriptor and a page of
// the kernel's, which is why not all do.
#pragma once

#include "common/util/base.h"

#define KEPT_FILES_MAX 512

// Zeroed at first. Opening, releasing and reading also take NULL, and then keep nothing.
struct kept_files {
    size_t count;
    size_t latest; // the place of the file that was opened last
    struct kept_file {
        uint64_t name_hash;
        int fd;
        bool is_wanted;
    } list[KEPT_FILES_MAX];
};

// `dir_fd` must stay open as long as they do. Returns -1 if it cannot be opened.
int kept_open(struct kept_files *kept, int dir_fd, const char *path);

// For the file that was opened last: closes it, unless it is kept and could be read.
void kept_release(struct kept_files *kept, int fd, bool was_read);

// Both of those around kernel_file_reread.
bool kept_read(struct kept_files *kept, int dir_fd, const char *path, char *text, size_t size);

// Closes those that were not opened since the last call.
void kept_sweep(struct kept_files *kept);
void kept_close(struct kept_files *kept);
