// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/found.h"

#include <string.h>

#include "common/accounts.h"
#include "common/model/utf8.h"
#include "query/leave.h"

#define REMEMBERED_USERS 1024

void found_add_details(const struct found_run *run)
{
    FOR_EACH_NODE (node, run->summary)
        must(summarize_details(run->arena, node, run->summary->name) == 0 ? node : NULL);
}

const Sample *found_next_sample(const struct found_run *run, const char *node,
                                struct sample_cursor *cursor)
{
    for (; cursor->piece < run->series_count; cursor->piece++, cursor->sample = 0) {
        const NodeSeries *piece = run->series[cursor->piece];
        if (cursor->sample < piece->n_samples && strcmp(piece->node, node) == 0)
            return piece->samples[cursor->sample++];
    }
    return NULL;
}

double sample_value(const Sample *sample, enum metric metric)
{
    uint64_t bit = UINT64_C(1) << metric;
    size_t index = (size_t)__builtin_popcountll(sample->known & (bit - 1));
    return sample->known & bit && index < sample->n_values ? sample->values[index] : NAN;
}

bool sample_field_next(const Sample *sample, size_t *cursor, struct field *field)
{
    enum { TIME, SECONDS, FIRST_METRIC };

    while (*cursor >= FIRST_METRIC && *cursor < FIRST_METRIC + METRIC_COUNT &&
           !metrics[*cursor - FIRST_METRIC].series.name)
        ++*cursor;
    size_t index = (*cursor)++;
    enum metric metric = (enum metric)(index - FIRST_METRIC);
    if (index == TIME)
        *field = (struct field){"time", .type = FIELD_TIME,
                                .number = sample ? (double)sample->time : NAN};
    else if (index == SECONDS)
        *field =
            (struct field){"seconds", .type = FIELD_REAL, .number = sample ? sample->seconds : NAN};
    else if (metric < METRIC_COUNT)
        *field = (struct field){metrics[metric].series.name,
                                .type = metric_series_is_whole(metric) ? FIELD_INTEGER : FIELD_REAL,
                                .number = sample ? sample_value(sample, metric) : NAN};
    return index < FIRST_METRIC + METRIC_COUNT;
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
