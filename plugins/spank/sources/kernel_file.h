// SPDX-License-Identifier: GPL-2.0-or-later
// Reading the small text files of /proc and cgroups.
#pragma once

#include "common/util/base.h"

// Reads from the start, so a descriptor can be kept and read again. The text ends in a NUL.
bool kernel_file_reread(int fd, char *text, size_t size);

// Opens, reads and closes.
bool kernel_file_read(int dir_fd, const char *path, char *text, size_t size);

// Finds a line such as "key 12" or "key:\t12 kB". With an empty key, the number that starts the
// text.
bool kernel_file_number(const char *text, const char *key, uint64_t *number);

uint64_t kernel_ticks_to_ms(uint64_t ticks);

// As kernel_file_number, with 0 for a line that this kernel does not have.
uint64_t kernel_file_number_or_0(const char *text, const char *key);
