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

// A step's environment has each node's CPUs, but only its own memory.
static bool add_memory(struct arena *arena, const Report *batch, struct node_list nodes)
{
    Record *record = batch->environment_record;
    bool is_per_cpu = record->request && record->request->memory_unit == MEMORY_UNIT__PER_CPU;
    uint32_t own_cpus = 0;

    for (size_t i = 0; i < nodes.count && i < record->n_node_cpus; i++)
        own_cpus = strcmp(nodes.names[i], batch->node) == 0 ? record->node_cpus[i] : own_cpus;
    if (own_cpus == 0 || record->n_node_cpus != nodes.count ||
        !(record->node_memory_mib = arena_array(arena, nodes.count, sizeof(uint64_t))))
        return false;
    for (record->n_node_memory_mib = 0; record->n_node_memory_mib < nodes.count;) {
        size_t i = record->n_node_memory_mib++;
        record->node_memory_mib[i] =
            is_per_cpu ? batch->memory_mib * record->node_cpus[i] / own_cpus : batch->memory_mib;
    }
    return true;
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
    if (!reports || nodes.count == 1 || !add_memory(arena, batch, nodes))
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
