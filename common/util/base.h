// SPDX-License-Identifier: GPL-2.0-or-later
// Small definitions that every part uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define EXPORT __attribute__((visibility("default")))

// Fills an optional scalar field of a message.
#define SET_FIELD(message, field, value) ((message)->has_##field = true, (message)->field = (value))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

// Gives -1, 0 or 1, as qsort wants.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t less_or_0(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}
