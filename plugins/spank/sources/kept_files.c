// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/kept_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "plugins/spank/sources/kernel_file.h"

// FNV-1a.
static uint64_t hash_of(int dir_fd, const char *path)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ (uint64_t)dir_fd << 32;

    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * UINT64_C(0x100000001b3);
    return hash;
}

int kept_open(struct kept_files *kept, int dir_fd, const char *path)
{
    uint64_t hash = hash_of(dir_fd, path);

    for (size_t i = 0; kept && i < kept->count; i++) {
        if (kept->list[i].name_hash == hash) {
            kept->list[i].is_wanted = true;
            return kept->list[i].fd;
        }
    }
    int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && kept && kept->count < KEPT_FILES_MAX)
        kept->list[kept->count++] = (struct kept_file){hash, fd, true};
    return fd;
}

void kept_release(struct kept_files *kept, int fd, bool was_read)
{
    for (size_t i = 0; kept && i < kept->count; i++) {
        if (kept->list[i].fd != fd)
            continue;
        if (was_read)
            return;
        kept->list[i] = kept->list[--kept->count];
    }
    if (fd >= 0)
        close(fd);
}

bool kept_read(struct kept_files *kept, int dir_fd, const char *path, char *text, size_t size)
{
    int fd = kept_open(kept, dir_fd, path);
    bool is_read = kernel_file_reread(fd, text, size);

    kept_release(kept, fd, is_read);
    return is_read;
}

void kept_sweep(struct kept_files *kept)
{
    for (size_t i = kept->count; i-- > 0;) {
        if (kept->list[i].is_wanted)
            kept->list[i].is_wanted = false;
        else
            kept_release(kept, kept->list[i].fd, false);
    }
}

void kept_close(struct kept_files *kept)
{
    while (kept->count > 0)
        close(kept->list[--kept->count].fd);
}
