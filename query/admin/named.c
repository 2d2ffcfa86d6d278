// SPDX-License-Identifier: GPL-2.0-or-later
// Whether the partitions, groups and plugin that the settings name exist. A misspelt one is valid
// YAML, and would silently turn something off.
#include <grp.h>
#include <string.h>

#include "common/config/slurm_conf.h"
#include "query/admin/check.h"
#include "query/base/die.h"
#include "query/source/configless.h"

struct search {
    const char *name;
    bool is_found;
};

static void find_partition(void *context, const struct conf_pair *pair)
{
    struct search *search = context;

    search->is_found |=
        conf_key_is(pair, "PartitionName") && strcmp(pair->value, search->name) == 0;
}

static void check_partitions(struct checkup *checkup, const char *path, const char *partitions)
{
    char *rest = must(arena_strdup(checkup->arena, partitions));

    for (struct search search; (search = (struct search){.name = strsep(&rest, " ")}).name;) {
        if (!*search.name || slurm_conf_read(checkup->slurm_conf, find_partition, &search) < 0 ||
            search.is_found)
            continue;
        check_failed(checkup, "%s names the partition '%s', which %s lacks", path, search.name,
                     checkup->slurm_conf);
        remedy_do("correct 'partitions:'; jobs are sampled only in those that it names");
    }
}

static void check_group(struct checkup *checkup, const char *path, const char *group)
{
    if (!*group || getgrnam(group))
        return;
    check_failed(checkup, "%s names the group '%s', which this host does not know", path, group);
    remedy_do("correct the name; until then, that line lets no one see other people's jobs");
}

void check_named(struct checkup *checkup, const char *path, const struct settings *settings)
{
    char *viewers = must(arena_strdup(checkup->arena, settings->account_viewers));

    // A file for several clusters may name the others' partitions.
    if (!configless_has_asked() && settings->collector_count < 2)
        check_partitions(checkup, path, settings->partitions);
    // Only the controller uses the rest.
    if (!checkup->holds_store && !checkup->slurmctld)
        return;
    check_group(checkup, path, settings->admins);
    for (char *line; (line = strsep(&viewers, "\n"));)
        check_group(checkup, path, strsep(&line, "\t"));
    if (*settings->also_jobcomp)
        check_other_jobcomp(checkup, path, settings->also_jobcomp);
}
