// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/clusters.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/parse.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/source/own_job.h"

struct sharing {
    struct arena *arena;
    const struct source *source;
    const Query *whole;
    struct site site;
    struct cluster_queries shares;
};

static _Noreturn void refuse_cluster(const struct sharing *sharing, const char *cluster)
{
    const struct settings *settings = sharing->source->settings;
    const char *known =
        settings_collector_of(settings, sharing->site.cluster) ? "" : sharing->site.cluster;

    for (size_t i = 0; i < settings->collector_count; i++)
        known = must(arena_printf(sharing->arena, "%s%s%s", known, *known ? ", " : "",
                                  settings->collectors[i].cluster));
    refuse(cluster,
           must(arena_printf(sharing->arena,
                             "is not a cluster with a collector in the settings; those are: %s",
                             known)));
}

// NULL stands for this host's own cluster.
static struct cluster_query *share_of(struct sharing *sharing, const char *cluster)
{
    const struct source *source = sharing->source;
    // Without a slurm.conf, or with other settings, only the collector can tell its cluster.
    bool knows_own = *sharing->site.cluster && !source->options->config;
    const char *name = cluster ? cluster : knows_own ? sharing->site.cluster : "";
    bool is_own = !cluster || strcasecmp(cluster, sharing->site.cluster) == 0;
    const struct address *listed = is_own ? NULL : settings_collector_of(source->settings, name);
    struct cluster_queries *shares = &sharing->shares;

    for (struct cluster_query *share = shares->list; share < shares->list + shares->count; share++)
        if (strcasecmp(share->site.cluster, name) == 0 || (is_own && share->is_own))
            return share;
    if (shares->count > CLUSTERS_MAX || strlen(name) >= CLUSTER_NAME_BYTES ||
        (!is_own && !listed && (knows_own || source->settings->collector_count > 0)))
        refuse_cluster(sharing, name);

    struct cluster_query *share = &shares->list[shares->count++];
    *share = (struct cluster_query){sharing->site, listed ? listed : &source->settings->collector,
                                    is_own, *sharing->whole};
    for (size_t i = 0; i <= strlen(name); i++)
        share->site.cluster[i] = (char)tolower((unsigned char)name[i]);
    share->query.filter = must(arena_array(sharing->arena, 1, sizeof(Filter)));
    *share->query.filter = *sharing->whole->filter;
    share->query.filter->jobs =
        must(arena_array(sharing->arena, sharing->whole->filter->n_jobs, sizeof(void *)));
    share->query.filter->n_jobs = 0;
    return share;
}

// `job` is NULL for a question without ids.
static void add(struct sharing *sharing, const char *cluster, JobId *job)
{
    Filter *filter = share_of(sharing, cluster)->query.filter;

    if (job && (filter->n_jobs == 0 || filter->jobs[filter->n_jobs - 1] != job))
        filter->jobs[filter->n_jobs++] = job;
}

static void add_to_chosen(struct sharing *sharing, char *const *chosen, JobId *job)
{
    const struct settings *settings = sharing->source->settings;

    for (char *const *name = chosen; name && *name; name++) {
        bool is_all = is_one_of(*name, "all -1");
        for (size_t i = 0; is_all && i < settings->collector_count; i++)
            add(sharing, settings->collectors[i].cluster, job);
        if (!is_all || settings->collector_count == 0 ||
            (*settings->collector.host && *sharing->site.cluster))
            add(sharing, is_all ? NULL : *name, job);
    }
    if (!chosen)
        add(sharing, NULL, job);
}

// A job inherits SLURM_CLUSTERS from its submission, and still means itself by its own id.
static char **chosen_clusters(struct arena *arena, const struct options *options)
{
    const char *list = options->clusters           ? options->clusters
                       : own_job_is_named(options) ? NULL
                                                   : getenv("SLURM_CLUSTERS");

    return list && (*list || options->clusters) ? split_list(arena, list) : NULL;
}

struct cluster_queries clusters_share_out(struct arena *arena, const struct source *source,
                                          const Query *query)
{
    struct sharing sharing = {
        arena, source, query,
        .shares.list = must(arena_array(arena, CLUSTERS_MAX + 1, sizeof(struct cluster_query)))};
    char *const *chosen = chosen_clusters(arena, source->options);
    struct failure failure;

    if (site_load(&sharing.site, slurm_conf_path(), &failure) < 0)
        errx(EXIT_UNREACHABLE, "%s", failure.text);
    for (size_t i = 0; i < query->filter->n_jobs; i++) {
        JobId *job = query->filter->jobs[i];
        if (job->cluster)
            add(&sharing, job->cluster, job);
        else
            add_to_chosen(&sharing, chosen, job);
    }
    if (query->filter->n_jobs == 0)
        add_to_chosen(&sharing, chosen, NULL);
    return sharing.shares;
}

// Returns how many clusters the options mean, and whether the first is this host's.
static size_t count_meant(const struct source *source, bool *is_own)
{
    struct arena arena = {0};
    Filter filter = source->options->filter;
    Query query = QUERY__INIT;

    query.filter = &filter;

    const struct cluster_queries shares = clusters_share_out(&arena, source, &query);
    *is_own = shares.list->is_own;
    arena_free(&arena);
    return shares.count;
}

bool clusters_are_several(const struct source *source)
{
    return source->settings->collector_count > 0 && !source->options->db &&
           count_meant(source, &(bool){false}) > 1;
}

bool clusters_mean_only_own(const struct source *source)
{
    bool is_own;

    return count_meant(source, &is_own) == 1 && is_own;
}
