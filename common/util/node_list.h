// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's short form for lists of nodes: "n[1-3,07],gpu[1-2]x[1-4],login".
#pragma once

#include "common/util/arena.h"

#define NODE_LIST_MAX 131072

struct node_list {
    const char **names;
    size_t count;
};

// Returns -1 for a malformed list, or one of more than NODE_LIST_MAX names.
int node_list_expand(struct arena *arena, const char *text, struct node_list *list);

// False for a malformed list too.
bool node_list_has(const char *text, const char *node);

// Shortens a list that is in strverscmp's order. NULL when memory runs out.
char *node_list_compress(struct arena *arena, struct node_list list);
