// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/site.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/accounts.h"
#include "common/util/parse.h"

enum key {
    CLUSTER,
    SLURM_USER,
    SLURMD_USER,
    AUTH_TYPE,
    AUTH_INFO,
    CONTROLLER_LOG,
    NODE_LOG,
    JOB_COMP_TYPE,
    PLUGSTACK,
    PLUGIN_DIR,
    KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {
    [CLUSTER] = "ClusterName",       [SLURM_USER] = "SlurmUser",
    [SLURMD_USER] = "SlurmdUser",    [AUTH_TYPE] = "AuthType",
    [AUTH_INFO] = "AuthInfo",        [CONTROLLER_LOG] = "SlurmctldLogFile",
    [JOB_COMP_TYPE] = "JobCompType", [NODE_LOG] = "SlurmdLogFile",
    [PLUGSTACK] = "PlugStackConfig", [PLUGIN_DIR] = "PluginDir",
};

struct conf_values {
    const char *path;
    char values[KEY_COUNT][1024];
    char primary[256];
    enum site_role role;
};

// As slurmctld tells which controller it is: by the host's whole name, or its first part.
static bool is_this_host(const char *name, size_t length)
{
    char host[256] = "";

    gethostname(host, sizeof host - 1);
    return strncmp(host, name, length) == 0 && (!host[length] || host[length] == '.');
}

// Takes "NAME" or "NAME(ADDRESS)". With several names before the address, any of those hosts may
// run that controller.
static void note_controller(struct conf_values *conf, const char *value, bool may_be_primary)
{
    const char *end = value + strcspn(value, "("), *address = *end ? end + 1 : value;
    bool is_primary = may_be_primary && !*conf->primary;

    if (is_primary)
        snprintf(conf->primary, sizeof conf->primary, "%.*s", (int)strcspn(address, "),"), address);
    for (const char *name = value; name < end && conf->role != ROLE_PRIMARY;
         name += strcspn(name, "(,") + 1)
        if (is_this_host(name, strcspn(name, "(,")))
            conf->role = is_primary ? ROLE_PRIMARY : ROLE_BACKUP;
}

static void keep_known(void *context, const struct conf_pair *pair)
{
    struct conf_values *conf = context;

    for (enum key known = 0; known < KEY_COUNT; known++)
        if (conf_key_is(pair, key_names[known]))
            snprintf(conf->values[known], sizeof conf->values[known], "%s", pair->value);
    if (is_one_of(pair->key, "SlurmctldHost ControlMachine BackupController"))
        note_controller(conf, pair->value, !conf_key_is(pair, "BackupController"));
}

static struct {
    bool is_wanted;
    char path[PATH_MAX]; // empty until it has been read
    struct conf_values conf;
} kept;

void site_read_once(void)
{
    kept.is_wanted = true;
}

static int read_values(const char *path, struct conf_values *conf)
{
    if (*kept.path && strcmp(kept.path, path) == 0) {
        *conf = kept.conf;
        conf->path = path;
        return 0;
    }
    *conf = (struct conf_values){.path = path};
    if (slurm_conf_read(path, keep_known, conf) < 0)
        return -1;
    if (kept.is_wanted) {
        snprintf(kept.path, sizeof kept.path, "%s", path);
        kept.conf = *conf;
    }
    return 0;
}

static void copy_cluster(const struct conf_values *conf, char cluster[CLUSTER_NAME_BYTES])
{
    snprintf(cluster, CLUSTER_NAME_BYTES, "%s", conf->values[CLUSTER]);
    for (char *c = cluster; *c; c++)
        *c = (char)tolower((unsigned char)*c);
}

void site_cluster(const char *conf_path, char cluster[CLUSTER_NAME_BYTES])
{
    struct conf_values conf;

    read_values(conf_path, &conf);
    copy_cluster(&conf, cluster);
}

void site_plugstack(const char *conf_path, char path[PATH_MAX])
{
    struct conf_values conf;

    read_values(conf_path, &conf);
    conf_path_beside(conf_path, *conf.values[PLUGSTACK] ? conf.values[PLUGSTACK] : "plugstack.conf",
                     path);
}

void site_plugin_dirs(const char *conf_path, char folders[PATH_MAX])
{
    struct conf_values conf;

    read_values(conf_path, &conf);
    snprintf(folders, PATH_MAX, "%s",
             *conf.values[PLUGIN_DIR] ? conf.values[PLUGIN_DIR] : SLURM_PLUGINDIR);
}

static int find_uid(const struct conf_values *conf, enum key key, uid_t *uid,
                    struct failure *failure)
{
    const char *name = conf->values[key];
    *uid = 0;
    if (*name && user_id(name, uid) < 0)
        return FAIL(failure, "%s '%s' is no user on this host (see %s, or set SLURM_CONF)",
                    key_names[key], name, conf->path);
    return 0;
}

bool site_keeps_history(const char *conf_path)
{
    struct conf_values conf;

    read_values(conf_path, &conf);
    return strcmp(conf.values[JOB_COMP_TYPE], "jobcomp/jobeff") == 0;
}

void site_node_log(const char *conf_path, const char *node, char path[PATH_MAX])
{
    struct conf_values conf;
    char host[256] = "";
    size_t used = 0;

    read_values(conf_path, &conf);
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    path[0] = '\0';
    for (const char *c = conf.values[NODE_LOG]; *c && used < PATH_MAX; c++) {
        const char *name = c[0] != '%'                  ? NULL
                           : c[1] == 'n' && node        ? node
                           : c[1] == 'n' || c[1] == 'h' ? host
                                                        : NULL;
        used +=
            (size_t)snprintf(path + used, PATH_MAX - used, name ? "%s" : "%.1s", name ? name : c);
        c += name != NULL;
    }
}

int site_load(struct site *site, const char *conf_path, struct failure *failure)
{
    struct conf_values conf;

    if (read_values(conf_path, &conf) < 0)
        snprintf(conf.values[SLURM_USER], sizeof conf.values[SLURM_USER], "slurm");

    copy_cluster(&conf, site->cluster);
    memcpy(site->primary, conf.primary, sizeof site->primary);
    site->role = conf.role;
    site->has_auth_slurm = is_one_of(conf.values[AUTH_TYPE], "auth/slurm slurm");

    const char *auth = conf.values[AUTH_INFO], *socket = strstr(auth, "socket=");
    socket = socket ? socket + strlen("socket=") : auth[0] == '/' ? auth : "";
    snprintf(site->munge_socket, sizeof site->munge_socket, "%.*s", (int)strcspn(socket, ","),
             socket);
    snprintf(site->controller_log, sizeof site->controller_log, "%s", conf.values[CONTROLLER_LOG]);
    if (find_uid(&conf, SLURM_USER, &site->slurm_uid, failure) < 0)
        return -1;
    return find_uid(&conf, SLURMD_USER, &site->slurmd_uid, failure);
}
