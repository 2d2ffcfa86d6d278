// SPDX-License-Identifier: GPL-2.0-or-later
// The part of a Report that tells what ran, and with what.
#include "plugins/spank/agent/report.h"

static Usage **encode_table(struct arena *arena, const struct usage_table *table, size_t *count)
{
    Usage **list = arena_array(arena, USAGE_ROWS, sizeof(void *));

    for (const struct usage_row *row = table->rows;
         list && row < table->rows + USAGE_ROWS && row->ms > 0; row++) {
        Usage *usage = list[(*count)++] = arena_message(arena, &usage__descriptor);
        if (!usage || !(usage->name = arena_strdup(arena, row->name)))
            return NULL;
        usage->ms = row->ms;
        usage->waiting_ms = row->waiting_ms;
        usage->has_waiting_ms = row->waiting_ms > 0;
    }
    return list;
}

static Samples *encode_samples(struct arena *arena, const struct program_counts *counts)
{
    Samples *samples = arena_message(arena, &samples__descriptor);
    size_t ranks = counts->rank_count;

    if (!samples || !(samples->kind_ms = arena_array(arena, CODE_KINDS, sizeof(uint64_t))) ||
        !(samples->ranks = arena_array(arena, ranks, sizeof(uint32_t))) ||
        !(samples->rank_ms = arena_array(arena, ranks, sizeof(uint64_t))) ||
        !(samples->rank_waiting_ms = arena_array(arena, ranks, sizeof(uint64_t))))
        return NULL;
    samples->count = counts->samples;
    for (; samples->n_kind_ms < CODE_KINDS; samples->n_kind_ms++)
        samples->kind_ms[samples->n_kind_ms] = counts->kind_ms[samples->n_kind_ms];
    samples->n_ranks = samples->n_rank_ms = samples->n_rank_waiting_ms = ranks;
    for (size_t i = 0; i < ranks; i++) {
        samples->ranks[i] = counts->ranks[i].rank;
        samples->rank_ms[i] = counts->ranks[i].ms;
        samples->rank_waiting_ms[i] = counts->ranks[i].waiting_ms;
    }
    return samples;
}

static bool add_variable(struct arena *arena, Environment *message, const char *name,
                         const char *value)
{
    return !*value ||
           (message->variables[message->n_variables++] = arena_printf(arena, "%s=%s", name, value));
}

static Environment *encode_environment(struct arena *arena,
                                       const struct kept_environment *environment)
{
    Environment *message = arena_message(arena, &environment__descriptor);
    bool is_whole =
        message &&
        (message->variables = arena_array(arena, 1 + KEPT_VARIABLE_COUNT, sizeof(void *))) &&
        (message->program = arena_strdup(arena, environment->program)) &&
        add_variable(arena, message, MODULES_VARIABLE, environment->modules);

    for (size_t i = 0; is_whole && i < KEPT_VARIABLE_COUNT; i++)
        is_whole = add_variable(arena, message, thread_variables[i], environment->values[i]);
    if (is_whole)
        message->weight = environment->weight;
    return is_whole ? message : NULL;
}

int report_add_programs(struct arena *arena, const struct ledger *ledger, Report *report)
{
    const struct program_counts *counts = &ledger->programs;

    // A step's other nodes have the same environment as its first.
    if (ledger->record_size > 0 && ledger->environment.weight > 0 &&
        !(report->environment = encode_environment(arena, &ledger->environment)))
        return -1;
    if (counts->samples == 0)
        return 0;
    report->samples = encode_samples(arena, counts);
    report->programs = encode_table(arena, &counts->programs, &report->n_programs);
    report->libraries = encode_table(arena, &counts->libraries, &report->n_libraries);
    return report->samples && report->programs && report->libraries ? 0 : -1;
}
