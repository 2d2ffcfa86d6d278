// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/kernel_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool kernel_file_reread(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

bool kernel_file_read(int dir_fd, const char *path, char *text, size_t size)
{
    int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    bool has_text = kernel_file_reread(fd, text, size);
    if (fd >= 0)
        close(fd);
    return has_text;
}

static const char *find_value(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *at = text; length > 0 && (at = strstr(at, key)); at += length)
        if ((at == text || at[-1] == '\n') && (at[length] == ' ' || at[length] == ':'))
            return at + length + strspn(at + length, ": \t");
    return length > 0 ? "" : text;
}

bool kernel_file_number(const char *text, const char *key, uint64_t *number)
{
    const char *value = find_value(text, key);
    if (!isdigit((unsigned char)*value))
        return false;
    *number = strtoull(value, NULL, 10);
    return true;
}

uint64_t kernel_ticks_to_ms(uint64_t ticks)
{
    return ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t kernel_file_number_or_0(const char *text, const char *key)
{
    uint64_t number = 0;
    kernel_file_number(text, key, &number);
    return number;
}
