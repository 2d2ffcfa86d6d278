// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/run_series.h"

#include <stdlib.h>
#include <string.h>

#include "query/base/die.h"

struct node_pieces {
    const char *name;
    size_t first, count; // among the places
};

static struct node_pieces *last_node(const struct run_series *series)
{
    return (struct node_pieces *)(series->nodes.bytes + series->nodes.size) - 1;
}

void run_series_add(struct run_series *series, const NodeSeries *piece)
{
    struct buffer encoded = {0};

    must_succeed(buffer_append_message(&encoded, &piece->base));
    const struct stashed place = stash_put(&series->stash, &encoded);
    buffer_free(&encoded);
    if (run_series_is_empty(series) || strcmp(last_node(series)->name, piece->node) != 0) {
        const struct node_pieces node = {must(arena_strdup(&series->names, piece->node)),
                                         series->places.size / sizeof place, 0};
        MUST_APPEND(&series->nodes, node);
    }
    MUST_APPEND(&series->places, place);
    last_node(series)->count++;
}

static int by_name(const void *name, const void *node)
{
    return strcmp(name, ((const struct node_pieces *)node)->name);
}

const NodeSeries *run_series_of(struct run_series *series, const char *node)
{
    if (run_series_is_empty(series))
        return NULL;
    if (series->latest && strcmp(series->latest->node, node) == 0)
        return series->latest;

    const struct node_pieces *found = bsearch(
        node, series->nodes.bytes, series->nodes.size / sizeof *found, sizeof *found, by_name);
    if (!found)
        return NULL;
    arena_free(&series->latest_arena);
    series->latest =
        must(stash_get(&series->stash, (const struct stashed *)series->places.bytes + found->first,
                       found->count, &series->latest_arena, &node_series__descriptor));
    return series->latest;
}

void run_series_free(struct run_series *series)
{
    stash_free(&series->stash);
    buffer_free(&series->nodes);
    buffer_free(&series->places);
    arena_free(&series->names);
    arena_free(&series->latest_arena);
    series->latest = NULL;
}
