// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/summary/append.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

struct content {
    bool is_binary, ends_in_newline;
};

// A log that was emptied while the job wrote to it may start with NULs, but no format does.
static struct content look_into(int fd, off_t size)
{
    char path[32], head[64], last = 0;

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int reader = size > 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    ssize_t length = reader >= 0 ? pread(reader, head, sizeof head, 0) : 0;
    struct content content = {
        length > 0 && head[0] && memchr(head, 0, (size_t)length),
        size == 0 || (reader >= 0 && pread(reader, &last, 1, size - 1) == 1 && last == '\n')};
    if (reader >= 0)
        close(reader);
    return content;
}

// Files of the kernel's look regular, but writing to one is a command. A write would also clear a
// file's set-id bits, or keep them if the job is root's.
static bool is_plain_log(int fd, const struct stat *file, const struct statfs *disk)
{
    bool is_kernels = disk->f_type == PROC_SUPER_MAGIC || disk->f_type == SYSFS_MAGIC ||
                      disk->f_type == CGROUP_SUPER_MAGIC || disk->f_type == CGROUP2_SUPER_MAGIC;
    return S_ISREG(file->st_mode) && !(file->st_mode & (S_ISUID | S_ISGID)) && !is_kernels &&
           fcntl(fd, F_GETFL) & O_APPEND;
}

// Unless another job has appended since.
static void take_back(int fd, off_t size_before, ssize_t written)
{
    struct stat file;

    if (fstat(fd, &file) == 0 && file.st_size == size_before + written &&
        ftruncate(fd, size_before) < 0)
        perror("ftruncate");
}

int append_text(int fd, const char *text, struct failure *failure)
{
    struct stat file;
    struct statfs disk;

    if (fstat(fd, &file) < 0 || fstatfs(fd, &disk) < 0)
        return FAIL(failure, "%m");
    if (!is_plain_log(fd, &file, &disk))
        return FAIL(failure, "the output is not a plain file");

    const struct content content = look_into(fd, file.st_size);
    if (content.is_binary || !(file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return FAIL(failure, "the output is %s", content.is_binary ? "binary data" : "read-only");

    struct iovec parts[] = {
        {(char[]){'\n'}, !content.ends_in_newline},
        {(char *)text, strlen(text)},
    };
    size_t length = parts[0].iov_len + parts[1].iov_len;
    // A job of root's could still write, into the blocks that a full disk reserves for it.
    if (disk.f_blocks > 0 && disk.f_bavail * (uint64_t)disk.f_bsize <= length)
        return FAIL(failure, "the output's disk is full");
    ssize_t written = writev(fd, parts, LENGTH(parts));
    if (written < 0 || (size_t)written == length)
        return written < 0 ? FAIL(failure, "%m") : 0;
    take_back(fd, file.st_size, written);
    return FAIL(failure, "the output's disk or quota has no room for it");
}
