// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/values.h"

Values *values_encode(struct arena *arena, const struct values *values)
{
    size_t count = (size_t)__builtin_popcountll(values->known);
    Values *message = arena_message(arena, &values__descriptor);

    if (!message || !(message->values = arena_array(arena, count, sizeof(uint64_t))))
        return NULL;
    message->known = values->known;
    FOR_EACH_METRIC (metric)
        if (values_has(values, metric))
            message->values[message->n_values++] = values->of[metric];
    return message;
}

struct values values_decode(const Values *message)
{
    struct values values = {0};
    size_t next = 0;

    FOR_EACH_METRIC (metric)
        if (message && message->known & METRIC_BIT(metric) && next < message->n_values)
            values_set(&values, metric, message->values[next++]);
    return values;
}
