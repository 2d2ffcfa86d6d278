// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/members.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/spank/sources/kernel_file.h"

#define CGROUP_DEPTH_MAX 6
#define FILES_MAX_BYTES (256 * KIB)

// NOLINTNEXTLINE(misc-no-recursion): bounded by CGROUP_DEPTH_MAX
static void find_files(struct members *members, const char *dir, int depth)
{
    char path[PATH_MAX];
    struct stat status;
    const struct dirent *entry;

    snprintf(path, sizeof path, "%s/cgroup.procs", dir);
    if (members->files.size > FILES_MAX_BYTES ||
        buffer_append(&members->files, path, strlen(path) + 1) < 0 || depth == CGROUP_DEPTH_MAX ||
        fstatat(members->dir_fd, dir, &status, 0) < 0 || status.st_nlink <= 2)
        return;
    int fd = openat(members->dir_fd, dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    while (listing && (entry = readdir(listing))) {
        if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
            continue;
        snprintf(path, sizeof path, "%s/%s", dir, entry->d_name);
        find_files(members, path, depth + 1);
    }
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
}

static void add_pid(struct pids *pids, pid_t pid, pid_t stepd)
{
    if (pid == 0 || pid == stepd)
        return;
    if (pids->count < MEMBERS_MAX)
        pids->list[pids->count++] = pid;
    else
        pids->beyond++;
}

static bool read_pids(int fd, struct pids *pids, pid_t stepd)
{
    char text[4 * KIB];
    ssize_t size;
    off_t offset = 0;
    pid_t pid = 0;

    // The kernel fills most of a page unless it has no more, which saves asking again.
    do {
        size = pread(fd, text, sizeof text, offset);
        offset += size;
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] == '\n')
                add_pid(pids, pid, stepd);
            pid = text[i] == '\n' ? 0 : 10 * pid + (text[i] - '0');
        }
    } while (size > (ssize_t)sizeof text / 2);
    return size >= 0;
}

// Returns how many of the files could not be read.
static size_t read_files(const struct members *members, struct kept_files *kept, struct pids *pids)
{
    const char *paths = (const char *)members->files.bytes;
    size_t failures = 0;

    pids->count = pids->beyond = 0;
    for (size_t at = 0; at < members->files.size; at += strlen(paths + at) + 1) {
        int fd = kept_open(kept, members->dir_fd, paths + at);
        bool is_read = fd >= 0 && read_pids(fd, pids, members->stepd);
        kept_release(kept, fd, is_read);
        failures += !is_read;
    }
    return failures;
}

// v2 counts the cgroups below. If the count is the same and none has gone, they are the same ones.
static bool has_same_count(struct members *members, struct kept_files *kept)
{
    char text[64];
    uint64_t before = members->descendants;

    return members->is_v2 && kept_read(kept, members->dir_fd, "cgroup.stat", text, sizeof text) &&
           kernel_file_number(text, "nr_descendants", &members->descendants) &&
           members->descendants == before && members->files.size > 0;
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

bool members_list(struct members *members, struct kept_files *kept, struct pids *pids)
{
    if (!has_same_count(members, kept) || read_files(members, kept, pids) > 0) {
        members->files.size = 0;
        find_files(members, ".", 0);
        // On v1 a file that stays open goes on giving an old list.
        if (read_files(members, members->is_v2 ? kept : NULL, pids) > 0 &&
            faccessat(members->dir_fd, "cgroup.procs", F_OK, 0) < 0)
            return false;
    }
    qsort(pids->list, pids->count, sizeof *pids->list, compare_pids);
    return true;
}

bool pids_has(const struct pids *pids, pid_t pid)
{
    return bsearch(&pid, pids->list, pids->count, sizeof pid, compare_pids) != NULL;
}
