// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/result.h"

#include <string.h>

#include "common/util/accounts.h"
#include "common/util/utf8.h"
#include "query/base/die.h"

#define REMEMBERED_NAMES 1024

void result_add_details(const struct run_result *run)
{
    FOR_EACH_NODE (node, run->summary)
        must_succeed(summarize_lists(run->arena, node, run->summary->name));
}

struct node_summary result_whole_node(const struct run_result *run, const struct node_summary *node,
                                      struct arena *arena)
{
    struct node_summary whole = *node;

    must_succeed(summarize_details(arena, &whole, run->summary->name));
    return whole;
}

const Sample *result_next_sample(const struct run_result *run, const char *node,
                                 struct sample_cursor *cursor)
{
    if (!cursor->series)
        cursor->series = run_series_of(run->series, node);
    return cursor->series && cursor->next < cursor->series->n_samples
               ? cursor->series->samples[cursor->next++]
               : NULL;
}

static const char *known_name(uint32_t id, bool of_group)
{
    static struct arena names;
    static struct {
        bool is_filled;
        uint32_t id;
        const char *name;
    } known[2][REMEMBERED_NAMES], *entry;

    entry = &known[of_group][id % REMEMBERED_NAMES];
    if (!entry->is_filled || entry->id != id) {
        entry->is_filled = true;
        entry->id = id;
        entry->name = utf8_repair(&names, (of_group ? group_name : user_name)(&names, id));
    }
    return entry->name;
}

const char *known_user_name(uint32_t uid)
{
    return known_name(uid, false);
}

struct cell cell_with_name(const char *field, struct cell cell)
{
    bool is_group = strcmp(field, "group") == 0;
    const char *name =
        (is_group || strcmp(field, "user") == 0) && isfinite(cell.number) && !cell.text
            ? known_name((uint32_t)cell.number, is_group)
            : NULL;

    return name ? (struct cell){name, NAN} : cell;
}
