// SPDX-License-Identifier: GPL-2.0-or-later
// Whether the two plugins are named, installed and loaded.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "query/admin/check.h"
#include "query/base/die.h"
#include "query/source/configless.h"

#define JOBCOMP_FILE "jobcomp_jobeff.so"

static bool is_among_plugins(struct checkup *checkup, const char *plugin)
{
    const char *listed = checkup->conf[PLUGIN_DIR];
    char *dirs = must(arena_strdup(checkup->arena, listed ? listed : SLURM_PLUGINDIR));
    bool is_found = plugin[0] == '/' && access(plugin, R_OK) == 0;

    for (const char *dir; plugin[0] != '/' && (dir = strsep(&dirs, ":"));)
        is_found |= access(must(arena_printf(checkup->arena, "%s/%s", dir, plugin)), R_OK) == 0;
    // Unless slurm.conf names the folder, only Slurm's own plugins show that Slurm looks there.
    return is_found && (listed || plugin[0] == '/' ||
                        access(SLURM_PLUGINDIR "/select_cons_tres.so", F_OK) == 0);
}

static bool is_installed(struct checkup *checkup, const char *plugin)
{
    const char *listed = checkup->conf[PLUGIN_DIR];

    if (is_among_plugins(checkup, plugin))
        return true;
    check_failed(checkup, "%s is not among Slurm's plugins%s%s", plugin, listed ? " in " : "",
                 listed ? listed : "");
    remedy_do("install jobeff on this host, built with --with-slurm-plugindir set to their folder");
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
    const char *stack = checkup->plugstack.file, *plugin = checkup->plugstack.plugin;

    if (configless_has_asked()) {
        if (is_installed(checkup, SPANK_FILE))
            check_skipped("plugstack.conf, which only sbatch and its like fetch on this host");
    } else if (!*plugin) {
        check_failed(checkup, "%s does not load " SPANK_FILE, stack);
        if (conf_is_fetched(checkup))
            remedy_do("add 'optional " SPANK_FILE
                      "' to the controller's plugstack.conf, and run scontrol reconfigure");
        else
            remedy_run("printf '\\noptional " SPANK_FILE "\\n' >>%s%s", stack,
                       checkup->slurmd ? " && systemctl restart slurmd" : "");
    } else if (checkup->plugstack.count > 1) {
        check_failed(checkup, "%s loads " SPANK_FILE " %zu times, and only the first line counts",
                     stack, checkup->plugstack.count);
        remedy_do("keep one line, with all the arguments, and restart slurmd");
    } else if (*checkup->plugstack.unknown) {
        check_failed(checkup, "jobeff's line in %s has the unknown argument '%s'", stack,
                     checkup->plugstack.unknown);
        remedy_do("use collector=HOST, interval=SECONDS or config=FILE, with no space inside");
    } else if (*checkup->plugstack.private_file) {
        check_failed(checkup, "%s cannot be read by users", checkup->plugstack.private_file);
        remedy_run("chmod a+r %s", checkup->plugstack.private_file);
    } else if (is_installed(checkup, plugin) &&
               is_loaded(checkup, SPANK_FILE, "slurmd", checkup->slurmd)) {
        check_passed("%s loads %s", stack, plugin);
    }
}

// A backup controller loads it only when it takes over.
static void check_jobcomp(struct checkup *checkup)
{
    const char *other = checkup->conf[JOB_COMP_TYPE];

    if (other && strcmp(other, "jobeff") == 0) {
        check_failed(checkup, "Slurm cannot load JobCompType=jobeff, which lacks its kind");
        remedy_set(checkup, JOB_COMP_TYPE, "jobcomp/jobeff", "slurmctld");
    } else if (!conf_is(checkup, JOB_COMP_TYPE, "jobeff")) {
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

void check_other_jobcomp(struct checkup *checkup, const char *path, const char *type)
{
    if (is_among_plugins(checkup,
                         must(arena_printf(checkup->arena, "jobcomp_%s.so", basename(type)))))
        return;
    check_failed(checkup, "%s names %s, which is not among Slurm's plugins", path, type);
    remedy_do("install that plugin, or correct 'also_jobcomp:', and restart slurmctld");
}

// Root could run them whatever their mode, but SlurmUser cannot.
static void check_helpers(struct checkup *checkup)
{
    static const char *const helpers[] = {LIBEXECDIR "/jobeff-collector",
                                          LIBEXECDIR "/jobeff-unpacker"};
    struct stat status;

    for (size_t i = 0; i < LENGTH(helpers); i++) {
        if (stat(helpers[i], &status) < 0 || status.st_mode & S_IXOTH ||
            checkup->site.slurm_uid == 0 || status.st_uid == checkup->site.slurm_uid)
            continue;
        check_failed(checkup, "SlurmUser cannot run %s", helpers[i]);
        remedy_run("chmod a+rx %s", helpers[i]);
    }
}

void check_plugins(struct checkup *checkup)
{
    check_spank(checkup);
    check_jobcomp(checkup);
    if (checkup->slurmctld || checkup->holds_store)
        check_helpers(checkup);
}
