// SPDX-License-Identifier: GPL-2.0-or-later
// slurm.conf, Slurm's release, and cgroups.
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "common/wire/unpacking.h"
#include "query/admin/check.h"
#include "query/base/die.h"
#include "query/source/configless.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

static const char *const key_names[CONF_KEYS] = {
    [PROCTRACK_TYPE] = "ProctrackType", [GATHER_TYPE] = "JobAcctGatherType",
    [JOB_COMP_TYPE] = "JobCompType",    [TASK_PLUGIN] = "TaskPlugin",
    [PROLOG_FLAGS] = "PrologFlags",     [PLUGIN_DIR] = "PluginDir",
};

static void keep_known(void *context, const struct conf_pair *pair)
{
    struct checkup *checkup = context;

    for (enum conf_key key = 0; key < CONF_KEYS; key++)
        if (conf_key_is(pair, key_names[key]))
            checkup->conf[key] = must(arena_strdup(checkup->arena, pair->value));
}

bool check_slurm_conf(struct checkup *checkup)
{
    struct failure failure;

    checkup->has_conf = slurm_conf_read(checkup->slurm_conf, keep_known, checkup) == 0;
    if (!checkup->has_conf && !checkup->slurmd && !checkup->slurmctld) {
        check_skipped("Slurm's settings, as %s cannot be read: %m", checkup->slurm_conf);
    } else if (!checkup->has_conf) {
        check_failed(checkup, "%s cannot be read: %m", checkup->slurm_conf);
        remedy_do("set SLURM_CONF to its path, or build jobeff with --with-slurm-confdir=DIR");
        return false;
    }
    plugstack_read(checkup->slurm_conf, &checkup->plugstack);
    if (*checkup->plugstack.config && checkup->slurmd)
        checkup->plugin_settings_path = checkup->plugstack.config;
    if (site_load(&checkup->site, checkup->slurm_conf, &failure) < 0) {
        check_failed(checkup, "%s", failure.text);
        remedy_do("add that user here, with the uid that it has on the controller");
        return false;
    }
    return true;
}

// Slurm also takes a plugin's name without its kind.
bool conf_is(const struct checkup *checkup, enum conf_key key, const char *value)
{
    return checkup->conf[key] && strcmp(basename(checkup->conf[key]), basename(value)) == 0;
}

bool conf_is_fetched(const struct checkup *checkup)
{
    return strcmp(checkup->slurm_conf, FETCHED_SLURM_CONF) == 0 || configless_has_asked();
}

void remedy_set(const struct checkup *checkup, enum conf_key key, const char *value,
                const char *daemons)
{
    remedy_do("set %s=%s in %s, and restart %s", key_names[key], value,
              conf_is_fetched(checkup) ? "the controller's slurm.conf" : checkup->slurm_conf,
              daemons);
}

void check_release(struct checkup *checkup)
{
    // Even for this, sinfo waits a minute for a slurm.conf that is missing.
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant
    FILE *sinfo = popen("timeout 5 '" SLURM_PREFIX "/bin/sinfo' --version 2>/dev/null", "re");
    char release[32];
    bool is_read = sinfo && fscanf(sinfo, "%*s %31[0-9.]", release) == 1;
    const char *patch = is_read ? strrchr(release, '.') : NULL;
    struct failure failure;

    if (sinfo)
        pclose(sinfo);
    if (patch && strncmp(release, SLURM_RELEASE, (size_t)(patch - release)) != 0) {
        check_failed(checkup, "jobeff was built for Slurm %.5s, but this is %s", SLURM_RELEASE,
                     release);
        remedy_do("build jobeff for this Slurm, install it, and restart Slurm's daemons");
    } else if ((checkup->slurmctld || checkup->holds_store) && unpacker_check(&failure) < 0) {
        check_failed(checkup, "Slurm's records cannot be read, and wait in the spool: %s",
                     failure.text);
        remedy_do("install all of jobeff here, built with --with-slurm-plugindir set to the folder "
                  "of Slurm's plugins");
    } else if (!patch) {
        check_skipped("Slurm's release, as " SLURM_PREFIX "/bin/sinfo does not tell it");
    } else {
        check_passed("Slurm is %s, and jobeff was built for %.5s", release, SLURM_RELEASE);
    }
}

static bool has_memory_controller(bool is_v2)
{
    FILE *file = is_v2 ? fopen(CGROUP_ROOT "/cgroup.controllers", "re") : NULL;
    char controllers[256] = "";

    if (!file)
        return access(CGROUP_ROOT "/memory/memory.stat", F_OK) == 0;
    bool is_read = fscanf(file, "%255[^\n]", controllers) == 1;
    fclose(file);
    return is_read && is_one_of("memory", controllers);
}

static void note_memory_limit(void *is_limited, const struct conf_pair *pair)
{
    if (conf_key_is(pair, "ConstrainRAMSpace") || conf_key_is(pair, "ConstrainSwapSpace"))
        *(bool *)is_limited |= is_one_of(pair->value, "yes true 1");
}

// On v1, it is the other thing for which Slurm makes a job's memory cgroup.
static bool limits_memory(const struct checkup *checkup)
{
    char path[PATH_MAX];
    bool is_limited = false;

    conf_path_beside(checkup->slurm_conf, "cgroup.conf", path);
    slurm_conf_read(path, note_memory_limit, &is_limited);
    return is_limited && checkup->conf[TASK_PLUGIN] && strstr(checkup->conf[TASK_PLUGIN], "cgroup");
}

void check_cgroups(struct checkup *checkup)
{
    struct statfs root;
    bool is_v2 = statfs(CGROUP_ROOT, &root) == 0 && root.f_type == CGROUP2_SUPER_MAGIC;
    bool is_tracked = !checkup->conf[PROCTRACK_TYPE] || conf_is(checkup, PROCTRACK_TYPE, "cgroup");
    bool lacks_cpu = checkup->slurmd && !is_v2 && !conf_is(checkup, GATHER_TYPE, "cgroup");

    if (!is_tracked) {
        check_failed(checkup, "jobs get no cgroups with ProctrackType=%s",
                     checkup->conf[PROCTRACK_TYPE]);
        remedy_set(checkup, PROCTRACK_TYPE, "proctrack/cgroup", "slurmd");
    } else if (checkup->slurmd && !has_memory_controller(is_v2)) {
        check_failed(checkup, CGROUP_ROOT " has no memory controller");
        remedy_do("boot with cgroup_enable=memory, and without cgroup_disable=memory");
    } else if (lacks_cpu && !limits_memory(checkup)) {
        check_failed(checkup, "on cgroup v1, jobs get no cgroup that counts without "
                              "jobacct_gather/cgroup or ConstrainRAMSpace=yes");
        remedy_set(checkup, GATHER_TYPE, "jobacct_gather/cgroup", "slurmd");
    } else if (lacks_cpu) {
        check_passed("jobs get cgroups, of v1. Their CPU time is from /proc, and is labelled so; "
                     "jobacct_gather/cgroup would make it exact");
    } else {
        check_passed("jobs get cgroups%s", !checkup->slurmd ? "" : is_v2 ? ", of v2" : ", of v1");
    }
}
