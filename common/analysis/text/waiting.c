// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/waiting.h"

#include <math.h>

#define RANKS_NAMED_MAX 8

// One kind of runtime is named alone if it has this much of the waiting.
#define MAIN_SHARE 0.8

struct text waiting_detail(const struct summary *summary)
{
    static const char *const names[CODE_KINDS] = {
        [CODE_MPI] = "MPI", [CODE_OPENMP] = "OpenMP", [CODE_GPU] = "the GPU runtime"};
    const struct sampling *sampling = &summary->sampling;
    enum code_kind kind = sampling_main_wait(sampling);
    bool is_alone = sampling->kind_seconds[kind] >= MAIN_SHARE * sampling->waiting_seconds;
    double error = share_error(summary_large_waiting(summary), sampling->count);

    return format_text("%sin %s%s", is_alone ? "" : "most ", names[kind],
                       error < 0.05 ? "" : format_text(", %.0f samples", sampling->count).chars);
}

static const char *each_share(struct arena *arena, const struct summary *summary)
{
    const char *list = "";

    FOR_EACH_NODE (node, summary)
        FOR_EACH_RANK (rank, node)
            list = list ? arena_printf(arena, "%s%s%s in rank %.0f", list, *list ? ", " : "",
                                       format_percent(rank_waiting_share(rank)).chars, rank->rank)
                        : NULL;
    return list;
}

void text_rank_waiting(struct text_writer *out, const struct summary *summary)
{
    if (isnan(summary_large_waiting(summary)))
        return;
    const struct rank_spread ranks = summary_rank_spread(summary);
    const char *label = sampling_main_wait(&summary->sampling) == CODE_MPI
                            ? "Waiting, with real communication"
                            : "Waiting";
    struct arena arena = {0};
    const char *list = ranks.count <= RANKS_NAMED_MAX ? each_share(&arena, summary) : NULL;

    if (ranks.count > 1 && list)
        text_write(out, TEXT_PARAGRAPH, "%s: %s.", label, list);
    else if (ranks.count > 1)
        text_write(out, TEXT_PARAGRAPH, "%s: from %s in rank %.0f to %s in rank %.0f, of %zu.",
                   label, format_percent(rank_waiting_share(ranks.least)).chars, ranks.least->rank,
                   format_percent(rank_waiting_share(ranks.most)).chars, ranks.most->rank,
                   ranks.count);
    arena_free(&arena);
}
