// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/result.h"

#include <string.h>

#include "common/util/accounts.h"
#include "common/util/utf8.h"
#include "query/base/die.h"

#define REMEMBERED_USERS 1024

void result_add_details(const struct run_result *run)
{
    FOR_EACH_NODE (node, run->summary)
        must_succeed(summarize_details(run->arena, node, run->summary->name));
}

static size_t first_piece(const struct run_result *run, const char *node)
{
    size_t low = 0, high = run->series_count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(run->series[middle]->node, node) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Sample *result_next_sample(const struct run_result *run, const char *node,
                                 struct sample_cursor *cursor)
{
    if (cursor->piece == 0 && cursor->sample == 0)
        cursor->piece = first_piece(run, node);
    for (; cursor->piece < run->series_count; cursor->piece++, cursor->sample = 0) {
        const NodeSeries *piece = run->series[cursor->piece];
        if (cursor->sample == 0 && strcmp(piece->node, node) != 0)
            break;
        if (cursor->sample < piece->n_samples)
            return piece->samples[cursor->sample++];
    }
    return NULL;
}

const char *known_user_name(uint32_t uid)
{
    static struct arena names;
    static struct {
        bool is_filled;
        uint32_t uid;
        const char *name;
    } users[REMEMBERED_USERS], *user;

    user = &users[uid % REMEMBERED_USERS];
    if (!user->is_filled || user->uid != uid) {
        user->is_filled = true;
        user->uid = uid;
        user->name = utf8_repair(&names, user_name(&names, uid));
    }
    return user->name;
}
