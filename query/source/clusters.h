// SPDX-License-Identifier: GPL-2.0-or-later
// Which clusters a question goes to, by -M, SLURM_CLUSTERS and ids such as "123;NAME".
#pragma once

#include "query/source/source.h"

// One cluster's share of a question.
struct cluster_query {
    struct site site; // this host's, but with that cluster's name if it is known
    const struct address *collector;
    bool is_own;
    Query query;
};

struct cluster_queries {
    struct cluster_query *list;
    size_t count;
};

// There is at least one. It exits if a cluster has no collector in the settings.
struct cluster_queries clusters_share_out(struct arena *arena, const struct source *source,
                                          const Query *query);

// Of the options as a whole.
bool clusters_are_several(const struct source *source);
bool clusters_mean_only_own(const struct source *source);
