// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/code_map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 8

struct mapping {
    uint64_t start, end;
    struct library library;
};

struct code_map {
    size_t users, count, capacity;
    struct mapping list[]; // in order, and none overlap
};

static size_t first_ending_after(const struct code_map *map, uint64_t address)
{
    size_t low = 0, high = map ? map->count : 0;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->list[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Leaves a map that no one shares, with room for `count` mappings.
static bool own(struct code_map **map, size_t count, size_t *room)
{
    struct code_map *old = *map;

    if (old && old->users == 1 && count <= old->capacity)
        return true;
    size_t kept = old ? old->count : 0, capacity = MAX(MAX(count, kept) * 3 / 2, FIRST_CAPACITY);
    struct code_map *copy =
        capacity <= *room ? malloc(sizeof *copy + capacity * sizeof *copy->list) : NULL;
    if (!copy)
        return false;
    *copy = (struct code_map){1, kept, capacity};
    if (old)
        memcpy(copy->list, old->list, kept * sizeof *copy->list);
    *room -= capacity;
    code_map_release(old, room);
    *map = copy;
    return true;
}

bool code_map_set(struct code_map **map, uint64_t start, uint64_t end,
                  const struct library *library, size_t *room)
{
    size_t count = *map ? (*map)->count : 0, first = first_ending_after(*map, start), next = first;
    struct mapping pieces[3];
    size_t added = 0;

    while (next < count && (*map)->list[next].start < end)
        next++;
    if (next > first && (*map)->list[first].start < start) {
        pieces[added] = (*map)->list[first];
        pieces[added++].end = start;
    }
    if (*library->name)
        pieces[added++] = (struct mapping){start, end, *library};
    if (next > first && (*map)->list[next - 1].end > end) {
        pieces[added] = (*map)->list[next - 1];
        pieces[added++].start = end;
    }
    if (start >= end || (added == 0 && next == first))
        return true;
    if (!own(map, count - (next - first) + added, room))
        return false;

    struct mapping *list = (*map)->list;
    memmove(list + first + added, list + next, (count - next) * sizeof *list);
    memcpy(list + first, pieces, added * sizeof *list);
    (*map)->count = count - (next - first) + added;
    return true;
}

const struct library *code_map_find(const struct code_map *map, uint64_t address)
{
    size_t i = first_ending_after(map, address);

    return map && i < map->count && map->list[i].start <= address ? &map->list[i].library : NULL;
}

struct code_map *code_map_share(struct code_map *map)
{
    if (map)
        map->users++;
    return map;
}

void code_map_release(struct code_map *map, size_t *room)
{
    if (map && --map->users == 0) {
        *room += map->capacity;
        free(map);
    }
}
