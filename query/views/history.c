// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/history.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/summary/job_name.h"
#include "common/util/path.h"
#include "common/util/utf8.h"
#include "query/base/die.h"

struct sieve {
    const char *path;
    bool is_by_name, needs_folder;
    run_fn *take;
    void *context;
    size_t count;
};

static char *as_stored(struct arena *arena, const char *path)
{
    return must(arena_strdup(arena, must((void *)utf8_repair(arena, path))));
}

char *script_full_path(struct arena *arena, const char *path)
{
    char folder[PATH_MAX] = "";
    char *full = must(arena_printf(
        arena, "%s/%s", *path != '/' && getcwd(folder, sizeof folder) ? folder : "", path));

    path_tidy(full);
    return as_stored(arena, full);
}

static char *real_path(struct arena *arena, const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? as_stored(arena, real) : script_full_path(arena, path);
}

bool run_is_of_script(struct arena *arena, const struct summary *summary, const char *path)
{
    return summary->script && (strcmp(summary->script, script_full_path(arena, path)) == 0 ||
                               strcmp(summary->script, real_path(arena, path)) == 0);
}

static bool started_nearby(const struct run_result *run, const char *path)
{
    const char *folder = run->summary->work_dir;
    char *beside = script_full_path(run->arena, must(arena_printf(run->arena, "%s/..", path)));

    return folder &&
           (strcmp(folder, beside) == 0 || strcmp(folder, script_full_path(run->arena, ".")) == 0);
}

// A collector of an earlier release ignores the filter for scripts.
static void sift(void *context, const struct run_result *run)
{
    struct sieve *sieve = context;
    const struct summary *summary = run->summary;

    if (summary_is_live(summary) || !summary->is_batch || summary->node_count == 0 ||
        (sieve->is_by_name ? sieve->needs_folder && !started_nearby(run, sieve->path)
                           : !run_is_of_script(run->arena, summary, sieve->path)))
        return;
    sieve->count++;
    sieve->take(sieve->context, run);
}

size_t script_each_run(const struct source *source, const char *path, uint32_t limit, run_fn *take,
                       void *context)
{
    struct arena *arena = source->options->arena;
    char *paths[] = {script_full_path(arena, path), real_path(arena, path)};
    struct sieve sieve = {path, .take = take, context};
    Query query = source_query(source);

    query.filter->scripts = paths;
    query.filter->n_scripts = LENGTH(paths);
    if (limit > 0)
        SET_FIELD(&query, limit, limit);
    source_each_run(source, &query, sift, &sieve);
    return sieve.count;
}

size_t name_each_run(const struct source *source, const char *name, const char *path, run_fn *take,
                     void *context)
{
    char *stored = as_stored(source->options->arena, name);
    struct sieve sieve = {path, true,    job_family_is_vague(job_family_of(name, NULL)),
                          take, context, 0};
    Query query = source_query(source);

    query.filter->names = &stored;
    query.filter->n_names = 1;
    query.filter->n_name_patterns = 0;
    source_each_run(source, &query, sift, &sieve);
    return sieve.count;
}
