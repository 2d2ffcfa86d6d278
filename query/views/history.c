// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/history.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/summary/job_name.h"
#include "common/util/path.h"
#include "common/util/utf8.h"
#include "query/base/die.h"

#define ALIASES_MAX 64

struct sieve {
    const char *path;
    bool is_by_name, needs_folder, wants_live;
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
    return summary->script &&
           (strcmp(summary->script, script_full_path(arena, path)) == 0 ||
            strcmp(real_path(arena, summary->script), real_path(arena, path)) == 0);
}

// Slurm 22.05 gives a path only up to its first space.
static bool may_be_of_script(const struct run_result *run, const char *path)
{
    char *full = script_full_path(run->arena, path);

    return !run->summary->script || strcmp(run->summary->script, strsep(&full, " ")) == 0;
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

    if (summary_is_live(summary) != sieve->wants_live || !summary->is_batch ||
        summary->node_count == 0 ||
        (sieve->is_by_name ? !may_be_of_script(run, sieve->path) ||
                                 (sieve->needs_folder && !started_nearby(run, sieve->path))
                           : !run_is_of_script(run->arena, summary, sieve->path)))
        return;
    sieve->count++;
    sieve->take(sieve->context, run);
}

// The paths by which a file was submitted. The second is the real one.
struct aliases {
    struct arena *arena;
    char *paths[ALIASES_MAX];
    size_t count;
};

static void note_alias(void *context, const struct cell *cells)
{
    struct aliases *aliases = context;
    const char *path = cells->text;
    char real[PATH_MAX];

    for (size_t i = 0; path && i < aliases->count; i++)
        path = strcmp(path, aliases->paths[i]) == 0 ? NULL : path;
    if (path && aliases->count < ALIASES_MAX && realpath(path, real) &&
        strcmp(real, aliases->paths[1]) == 0)
        aliases->paths[aliases->count++] = must(arena_strdup(aliases->arena, path));
}

static void find_aliases(const struct source *source, struct aliases *aliases)
{
    static char script[] = "script";
    Query query = source_query(source);

    query.fields = (char *[]){script};
    query.n_fields = 1;
    source_each_row(source, &query, note_alias, aliases);
}

size_t script_each_run(const struct source *source, const char *path, uint32_t limit, run_fn *take,
                       void *context)
{
    struct arena *arena = source->options->arena;
    struct aliases aliases = {arena, {script_full_path(arena, path), real_path(arena, path)}, 2};
    struct sieve sieve = {path, .take = take, context};
    Query query = source_query(source);

    if (limit > 0)
        SET_FIELD(&query, limit, limit);
    else
        find_aliases(source, &aliases);
    query.filter->scripts = aliases.paths;
    query.filter->n_scripts = aliases.count;
    source_each_run(source, &query, sift, &sieve);
    return sieve.count;
}

size_t name_each_run(const struct source *source, const char *name, const char *path, bool live,
                     run_fn *take, void *context)
{
    static char running[] = "RUNNING", suspended[] = "SUSPENDED";
    char *states[] = {running, suspended};
    char *stored = as_stored(source->options->arena, name);
    struct sieve sieve = {path,    true, job_family_is_vague(job_family_of(name, NULL)), live, take,
                          context, 0};
    Query query = source_query(source);

    query.filter->names = &stored;
    query.filter->n_names = 1;
    query.filter->n_name_patterns = 0;
    query.filter->states = live ? states : query.filter->states;
    query.filter->n_states = live ? LENGTH(states) : query.filter->n_states;
    source_each_run(source, &query, sift, &sieve);
    return sieve.count;
}
