// SPDX-License-Identifier: GPL-2.0-or-later
// Whether the two plugins are named, installed and loaded.
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "query/admin/check.h"
#include "query/base/die.h"

#define SPANK_FILE "spank_jobeff.so"
#define JOBCOMP_FILE "jobcomp_jobeff.so"
#define INCLUDE_DEPTH_MAX 8

// A relative name starts from the other file's folder.
static const char *beside(struct arena *arena, const char *other, const char *name)
{
    return name[0] == '/'
               ? name
               : must(arena_printf(arena, "%.*s%s", (int)(basename(other) - other), other, name));
}

static const char *find_in_stack(struct checkup *checkup, const char *path, int depth);

// NOLINTNEXTLINE(misc-no-recursion): INCLUDE_DEPTH_MAX deep
static const char *find_in_included(struct checkup *checkup, const char *pattern, int depth)
{
    const char *plugin = NULL;
    glob_t files = {0};

    if (depth < INCLUDE_DEPTH_MAX && glob(pattern, 0, NULL, &files) == 0)
        for (size_t i = 0; !plugin && i < files.gl_pathc; i++)
            plugin = find_in_stack(checkup, files.gl_pathv[i], depth + 1);
    globfree(&files);
    return plugin;
}

// Returns the plugin as its line names it, or NULL.
// NOLINTNEXTLINE(misc-no-recursion): INCLUDE_DEPTH_MAX deep
static const char *find_in_stack(struct checkup *checkup, const char *path, int depth)
{
    FILE *file = fopen(path, "re");
    const char *plugin = NULL;
    char line[2 * KIB], kind[16], name[KIB];

    while (file && !plugin && fgets(line, sizeof line, file)) {
        line[strcspn(line, "#")] = '\0';
        if (sscanf(line, "%15s %1023s", kind, name) != 2)
            continue;
        if (is_one_of(kind, "include"))
            plugin = find_in_included(checkup, beside(checkup->arena, path, name), depth);
        if (!is_one_of(kind, "optional required") || strcmp(basename(name), SPANK_FILE) != 0)
            continue;
        plugin = must(arena_strdup(checkup->arena, name));
        const char *config = strstr(line, "config=");
        if (config && checkup->slurmd && sscanf(config, "config=%1023s", name) == 1)
            checkup->plugin_settings_path = must(arena_strdup(checkup->arena, name));
    }
    if (file)
        fclose(file);
    return plugin;
}

static bool is_installed(struct checkup *checkup, const char *plugin)
{
    const char *listed = checkup->conf[PLUGIN_DIR];
    char *dirs = must(arena_strdup(checkup->arena, listed ? listed : SLURM_PLUGINDIR));
    bool is_found = plugin[0] == '/' && access(plugin, R_OK) == 0;

    for (const char *dir; plugin[0] != '/' && (dir = strsep(&dirs, ":"));)
        is_found |= access(must(arena_printf(checkup->arena, "%s/%s", dir, plugin)), R_OK) == 0;
    // Unless slurm.conf names the folder, only Slurm's own plugins show that Slurm looks there.
    if (is_found &&
        (listed || plugin[0] == '/' || access(SLURM_PLUGINDIR "/auth_munge.so", F_OK) == 0))
        return true;
    check_failed(checkup, "%s is not among Slurm's plugins%s%s", plugin, listed ? " in " : "",
                 listed ? listed : "");
    remedy_do(
        "install jobeff on this host, built with %s--with-slurm-plugindir set to their folder",
        strcmp(plugin, JOBCOMP_FILE) == 0 ? "--with-slurm-source and " : "");
    return false;
}

// Also true if there is no such daemon here, or its memory cannot be seen.
static bool is_loaded(struct checkup *checkup, const char *plugin, const char *daemon, pid_t pid)
{
    FILE *maps = fopen(must(arena_printf(checkup->arena, "/proc/%d/maps", pid)), "re");
    bool is_mapped = maps == NULL;
    char line[2 * PATH_MAX];

    while (!is_mapped && fgets(line, sizeof line, maps))
        is_mapped = strstr(line, plugin) && !strstr(line, "(deleted)");
    if (maps)
        fclose(maps);
    if (!is_mapped) {
        check_failed(
            checkup,
            "%s has not loaded the installed %s; if it was restarted since, its log says why",
            daemon, plugin);
        remedy_run("systemctl restart %s", daemon);
    }
    return is_mapped;
}

static void check_spank(struct checkup *checkup)
{
    const char *named = checkup->conf[PLUGSTACK_CONFIG];
    const char *stack =
        beside(checkup->arena, checkup->slurm_conf, named ? named : "plugstack.conf");
    const char *plugin = find_in_stack(checkup, stack, 0);

    if (!plugin) {
        check_failed(checkup, "%s does not load " SPANK_FILE, stack);
        if (conf_is_fetched(checkup))
            remedy_do("add 'optional " SPANK_FILE
                      "' to the controller's plugstack.conf, and run scontrol reconfigure");
        else
            remedy_run("printf '\\noptional " SPANK_FILE "\\n' >>%s%s", stack,
                       checkup->slurmd ? " && systemctl restart slurmd" : "");
    } else if (is_installed(checkup, plugin) &&
               is_loaded(checkup, SPANK_FILE, "slurmd", checkup->slurmd)) {
        check_passed("%s loads %s", stack, plugin);
    }
}

// A backup controller loads it only when it takes over.
static void check_jobcomp(struct checkup *checkup)
{
    const char *other = checkup->conf[JOB_COMP_TYPE];

    if (!conf_is(checkup, JOB_COMP_TYPE, "jobeff")) {
        check_failed(checkup,
                     "Slurm does not give jobeff its jobs' records, so no history is kept");
        if (other && !conf_is(checkup, JOB_COMP_TYPE, "none"))
            remedy_run("printf '\\nalso_jobcomp: %s\\n' >>%s", other, checkup->settings_path);
        remedy_set(checkup, JOB_COMP_TYPE, "jobcomp/jobeff", "slurmctld");
    } else if (!(checkup->slurmctld || checkup->holds_store) ||
               (is_installed(checkup, JOBCOMP_FILE) &&
                is_loaded(checkup, JOBCOMP_FILE, "slurmctld",
                          checkup->holds_store ? checkup->slurmctld : 0))) {
        check_passed("JobCompType is jobcomp/jobeff");
    }
}

void check_plugins(struct checkup *checkup)
{
    check_spank(checkup);
    check_jobcomp(checkup);
}
