// SPDX-License-Identifier: GPL-2.0-or-later
// Which library lies at which address of a process. A forked process shares its parent's map until
// one of them changes it.
#pragma once

#include "plugins/spank/programs/libraries.h"

// NULL is an empty map.
struct code_map;

// Puts the library at start..end, in the place of whatever was there. `room` is how many mappings
// the maps that share it may still take. Returns false, with the map as it was, if that or memory
// has run out.
bool code_map_set(struct code_map **map, uint64_t start, uint64_t end,
                  const struct library *library, size_t *room);

// NULL if no file lies there.
const struct library *code_map_find(const struct code_map *map, uint64_t address);

struct code_map *code_map_share(struct code_map *map);
void code_map_release(struct code_map *map, size_t *room);
