// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/summary/idle_nodes.h"

#include <string.h>

#include "common/util/base.h"
#include "common/util/node_list.h"
#include "common/wire/habits.h"

// Only a closing tells which GPUs an idle node held.
static bool worked_alone(const Report *batch)
{
    const Habits *message = batch->profile ? batch->profile->habits : NULL;
    const struct habits habits = habits_decode(message);

    return message && batch->environment_record && batch->environment_record->node_list &&
           batch->steps_started == 1 && batch->n_gpus == 0 && !habits_have(&habits, TRAIT_LAUNCHER);
}

void close_idle_nodes(struct arena *arena, Run *run)
{
    const Report *batch = run->n_reports == 1 ? run->reports[0] : NULL;
    struct node_list nodes;
    size_t count = 0;

    if (!batch || !batch->has_batch_step || !worked_alone(batch) ||
        node_list_expand(arena, batch->environment_record->node_list, &nodes) < 0)
        return;

    Report **reports = arena_array(arena, nodes.count + 1, sizeof(void *));
    if (!reports)
        return;
    reports[count++] = run->reports[0];
    for (size_t i = 0; i < nodes.count; i++) {
        if (strcmp(nodes.names[i], batch->node) == 0)
            continue;
        Report *closing = reports[count++] = arena_message(arena, &report__descriptor);
        if (!closing)
            return;
        closing->node = (char *)nodes.names[i];
        closing->start_ms = batch->start_ms + batch->end_ms;
        SET_FIELD(closing, closing, true);
        SET_FIELD(closing, watching_ms, closing->start_ms);
    }
    run->reports = reports;
    run->n_reports = count;
}
