// SPDX-License-Identifier: GPL-2.0-or-later
// The site's settings, from jobeff.yaml.
#pragma once

#include <limits.h>

#include "common/config/also_jobcomp.h"
#include "common/config/job_settings.h"
#include "common/config/rule_limits.h"
#include "common/config/site.h"
#include "common/util/failure.h"

#define VIEWERS_KEY "account_viewers"
#define VIEWERS_PREFIX VIEWERS_KEY "."
#define COLLECTORS_KEY "collectors"
#define CLUSTERS_MAX 32
#define SERIES_POINTS_MAX 2000 // a whole series must fit one request

struct address {
    char host[256]; // empty if there is no collector
    uint16_t port;
};

struct cluster_collector {
    char cluster[CLUSTER_NAME_BYTES]; // in lower case
    struct address address;
};

struct settings {
    struct address collector; // of this host's own cluster
    struct cluster_collector collectors[CLUSTERS_MAX];
    size_t collector_count;
    int64_t interval_ms, min_interval_ms;
    enum summary_place summary;
    bool sampling_is_off, programs_are_off, hints_are_off;
    char partitions[KIB]; // as is_one_of wants them; empty for all
    char store[PATH_MAX];
    uint32_t series_points;
    char admins[256];
    char account_viewers[32 * KIB];        // lines of a group, a tab, and its accounts
    char also_jobcomp[JOBCOMP_TYPE_BYTES]; // such as "jobcomp/filetxt"
    int64_t keep_series_ms, keep_jobs_ms;  // 0 for ever
    char help_url[256];
    struct rule_limits advice[RULE_COUNT];

    bool may_lack_store; // the file may name another store than this, in a line that was not read
};

typedef void complain_fn(const char *message);

// Never fails: what is wrong is complained of, unless `complain` is NULL, and keeps its default. A
// NULL path means SETTINGS_FILE, which need not exist.
void settings_load(struct settings *settings, const char *path, complain_fn *complain);

// Sets one key as the file would, for options that override it. Nested keys are joined by dots.
int settings_set(struct settings *settings, const char *key, const char *value,
                 struct failure *failure);

void settings_default(struct settings *settings);

// NULL if 'collectors' does not name that cluster.
const struct address *settings_collector_of(const struct settings *settings, const char *cluster);

// The store's folder also holds the collector's lock.
void settings_beside_store(const struct settings *settings, const char *name, char path[PATH_MAX]);
