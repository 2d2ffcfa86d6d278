// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/found.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "common/accounts.h"
#include "common/model/utf8.h"
#include "query/options.h"

void *must(void *allocated)
{
    if (!allocated)
        errx(EXIT_UNREACHABLE, "out of memory");
    return allocated;
}

void found_add(struct found *found, const Reply *reply)
{
    struct summary **summaries = must(arena_array(found->arena, reply->n_runs, sizeof(void *)));

    for (size_t i = 0; i < reply->n_runs; i++) {
        const Run *run = reply->runs[i];
        if (run->n_records + run->n_reports == 0)
            errx(EXIT_UNREACHABLE, "the store has a run with neither a record nor readings");
        summaries[i] = must(summarize(found->arena, run, reply->now_ms));
        // Names come with the record, which a running job does not have yet.
        if (!summaries[i]->user)
            summaries[i]->user =
                utf8_repair(found->arena, user_name(found->arena, (uid_t)summaries[i]->uid));
    }
    for (uint32_t i = 0; i < reply->n_runs; i++) {
        struct found_run run = {summaries[i], attempts_total(summaries, reply->n_runs, i), reply,
                                i};
        memcpy(must(buffer_extend(&found->runs, sizeof run)), &run, sizeof run);
    }
}

size_t found_count(const struct found *found)
{
    return found->runs.size / sizeof(struct found_run);
}

const struct found_run *found_at(const struct found *found, size_t index)
{
    return (const struct found_run *)found->runs.bytes + index;
}

const Sample *found_next_sample(const struct found_run *run, const char *node,
                                struct sample_cursor *cursor)
{
    for (; cursor->piece < run->reply->n_series; cursor->piece++, cursor->sample = 0) {
        const NodeSeries *piece = run->reply->series[cursor->piece];
        if (piece->run == run->index && cursor->sample < piece->n_samples &&
            strcmp(piece->node, node) == 0)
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
