// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/node_list.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/buffer.h"
#include "common/util/parse.h"

#define NAME_BYTES 256

// A longer number may not fit 32 bits, and could then not be expanded again.
#define RANGE_DIGITS_MAX 9

struct expansion {
    struct arena *arena;
    struct buffer names; // of const char *
    char name[NAME_BYTES];
};

static int add_name(struct expansion *expansion)
{
    const char *name = arena_strdup(expansion->arena, expansion->name);
    if (!name || expansion->names.size / sizeof name >= NODE_LIST_MAX)
        return -1;
    return buffer_append(&expansion->names, &name, sizeof name);
}

static int scan_range(const char **cursor, uint32_t *first, uint32_t *last, int *digits)
{
    const char *start = *cursor;

    if (scan_uint32(cursor, first) < 0)
        return -1;
    *digits = (int)(*cursor - start);
    *last = *first;
    if (**cursor != '-')
        return 0;
    ++*cursor;
    return scan_uint32(cursor, last) < 0 || *last < *first ? -1 : 0;
}

// Adds every name that starts with the `used` bytes of expansion->name and goes on as text..end.
// Each level of recursion lengthens the name, so NAME_BYTES bounds the depth.
// NOLINTNEXTLINE(misc-no-recursion)
static int expand(struct expansion *expansion, size_t used, const char *text, const char *end)
{
    while (text < end && *text != '[' && used < NAME_BYTES - 1)
        expansion->name[used++] = *text++;
    expansion->name[used] = '\0';
    if (text == end)
        return add_name(expansion);

    const char *close = memchr(text, ']', (size_t)(end - text));
    if (*text != '[' || !close)
        return -1;
    while (text < close) {
        uint32_t first, last;
        int digits;
        text++;
        if (scan_range(&text, &first, &last, &digits) < 0 || (*text != ',' && text != close))
            return -1;
        for (int64_t number = first; number <= last; number++) {
            size_t length = used + (size_t)snprintf(expansion->name + used, NAME_BYTES - used,
                                                    "%0*u", digits, (uint32_t)number);
            if (length >= NAME_BYTES || expand(expansion, length, close + 1, end) < 0)
                return -1;
        }
    }
    return 0;
}

static const char *item_end(const char *text)
{
    for (bool in_brackets = false; *text && (in_brackets || *text != ','); text++)
        in_brackets = *text == '[' || (in_brackets && *text != ']');
    return text;
}

int node_list_expand(struct arena *arena, const char *text, struct node_list *list)
{
    struct expansion expansion = {.arena = arena};
    int status = 0;

    *list = (struct node_list){0};
    while (status == 0 && *text) {
        const char *end = item_end(text);
        status = end == text ? -1 : expand(&expansion, 0, text, end);
        text = end + (*end == ',');
    }
    if (status == 0 && expansion.names.size > 0) {
        list->names = arena_array(arena, expansion.names.size, 1);
        if (list->names) {
            memcpy(list->names, expansion.names.bytes, expansion.names.size);
            list->count = expansion.names.size / sizeof *list->names;
        } else {
            status = -1;
        }
    }
    buffer_free(&expansion.names);
    return status;
}

// The length of the name without the number at its end.
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static bool fits_range(const char *number)
{
    return *number && strlen(number) <= RANGE_DIGITS_MAX;
}

static bool shares_stem(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return fits_range(a + stem) && stem_length(b) == stem && fits_range(b + stem) &&
           strncmp(a, b, stem) == 0;
}

static bool follows(const char *number, const char *previous)
{
    char expected[NAME_BYTES];
    snprintf(expected, sizeof expected, "%0*llu", (int)strlen(previous),
             strtoull(previous, NULL, 10) + 1);
    return strcmp(number, expected) == 0;
}

static char *write_ranges(char *out, const char **names, size_t count)
{
    size_t stem = stem_length(names[0]);

    out = mempcpy(out, names[0], stem);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && follows(names[last + 1] + stem, names[last] + stem))
            last++;
        out = stpcpy(stpcpy(out, first == 0 ? "[" : ","), names[first] + stem);
        if (last > first)
            out = stpcpy(stpcpy(out, "-"), names[last] + stem);
    }
    return stpcpy(out, "]");
}

char *node_list_compress(struct arena *arena, struct node_list list)
{
    size_t size = 1;
    for (size_t i = 0; i < list.count; i++)
        size += strlen(list.names[i]) + sizeof "[],";
    char *text = arena_array(arena, size, 1), *out = text;

    for (size_t first = 0, count = 1; text && first < list.count; first += count, count = 1) {
        const char **names = list.names + first;
        while (first + count < list.count && shares_stem(names[0], names[count]))
            count++;
        out = stpcpy(out, first == 0 ? "" : ",");
        out = count == 1 ? stpcpy(out, names[0]) : write_ranges(out, names, count);
    }
    return text;
}

bool node_list_has(const char *text, const char *node)
{
    struct arena arena = {0};
    struct node_list list;
    bool is_listed = false;

    if (node_list_expand(&arena, text, &list) == 0)
        for (size_t i = 0; i < list.count; i++)
            is_listed |= strcmp(list.names[i], node) == 0;
    arena_free(&arena);
    return is_listed;
}
