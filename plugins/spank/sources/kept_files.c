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

// Half of the process's descriptors are left for what cannot do without one.
static bool can_spare(int fd)
{
    static _Atomic long most;

    if (most == 0)
        most = sysconf(_SC_OPEN_MAX) / 2;
    return fd < most;
}

// Files are read in much the same order each time, so the search begins at the latest.
int kept_open(struct kept_files *kept, int dir_fd, const char *path)
{
    uint64_t hash = hash_of(dir_fd, path);

    for (size_t i = 0; kept && i < kept->count; i++) {
        size_t place = (kept->latest + i) % kept->count;
        if (kept->list[place].name_hash == hash) {
            kept->latest = place;
            kept->list[place].is_wanted = true;
            return kept->list[place].fd;
        }
    }
    int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && kept && kept->count < KEPT_FILES_MAX && can_spare(fd)) {
        kept->latest = kept->count++;
        kept->list[kept->latest] = (struct kept_file){hash, fd, true};
    }
    return fd;
}

static void drop(struct kept_files *kept, size_t place)
{
    close(kept->list[place].fd);
    kept->list[place] = kept->list[--kept->count];
}

void kept_release(struct kept_files *kept, int fd, bool was_read)
{
    bool is_kept = kept && kept->latest < kept->count && kept->list[kept->latest].fd == fd;

    if (is_kept && !was_read)
        drop(kept, kept->latest);
    else if (!is_kept && fd >= 0)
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
            drop(kept, i);
    }
}

void kept_close(struct kept_files *kept)
{
    while (kept->count > 0)
        close(kept->list[--kept->count].fd);
}
