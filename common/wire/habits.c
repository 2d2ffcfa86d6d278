// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/habits.h"

// Most are 0 in most jobs, and then take no room.
#define COPY(field) (message->has_##field = habits->field != 0, message->field = habits->field)

Habits *habits_encode(struct arena *arena, const struct habits *habits)
{
    Habits *message = arena_message(arena, &habits__descriptor);

    if (!message)
        return NULL;
    COPY(traits), COPY(heap_mib), COPY(heap_percent), COPY(step_cpus_per_task), COPY(step_nodes);
    if (habits->thread_count > 0)
        COPY(thread_count), COPY(thread_variables), COPY(thread_cpu_ms);
    return message;
}

struct habits habits_decode(const Habits *message)
{
    if (!message)
        return (struct habits){0};
    return (struct habits){
        .traits = message->traits,
        .heap_mib = message->heap_mib,
        .heap_percent = message->heap_percent,
        .thread_count = message->thread_count,
        .thread_variables = message->thread_variables,
        .thread_cpu_ms = message->thread_cpu_ms,
        .step_cpus_per_task = message->step_cpus_per_task,
        .step_nodes = message->step_nodes,
    };
}
