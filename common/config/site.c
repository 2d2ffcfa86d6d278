// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/site.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/accounts.h"

enum key { SLURM_USER, SLURMD_USER, AUTH_INFO, CONTROLLER_LOG, NODE_LOG, JOB_COMP_TYPE, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = {
    [SLURM_USER] = "SlurmUser",      [SLURMD_USER] = "SlurmdUser",
    [AUTH_INFO] = "AuthInfo",        [CONTROLLER_LOG] = "SlurmctldLogFile",
    [JOB_COMP_TYPE] = "JobCompType", [NODE_LOG] = "SlurmdLogFile",
};

struct conf_values {
    const char *path;
    char values[KEY_COUNT][1024];
};

static void keep_known(void *context, const struct conf_pair *pair)
{
    struct conf_values *conf = context;

    for (enum key known = 0; known < KEY_COUNT; known++)
        if (conf_key_is(pair, key_names[known]))
            snprintf(conf->values[known], sizeof conf->values[known], "%s", pair->value);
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
    struct conf_values conf = {.path = conf_path};

    slurm_conf_read(conf_path, keep_known, &conf);
    return strcmp(conf.values[JOB_COMP_TYPE], "jobcomp/jobeff") == 0;
}

void site_node_log(const char *conf_path, const char *node, char path[PATH_MAX])
{
    struct conf_values conf = {.path = conf_path};
    char host[256] = "";
    size_t used = 0;

    slurm_conf_read(conf_path, keep_known, &conf);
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
    struct conf_values conf = {.path = conf_path};

    if (slurm_conf_read(conf_path, keep_known, &conf) < 0)
        snprintf(conf.values[SLURM_USER], sizeof conf.values[SLURM_USER], "slurm");

    const char *auth = conf.values[AUTH_INFO], *socket = strstr(auth, "socket=");
    socket = socket ? socket + strlen("socket=") : auth[0] == '/' ? auth : "";
    snprintf(site->munge_socket, sizeof site->munge_socket, "%.*s", (int)strcspn(socket, ","),
             socket);
    snprintf(site->controller_log, sizeof site->controller_log, "%s", conf.values[CONTROLLER_LOG]);
    if (find_uid(&conf, SLURM_USER, &site->slurm_uid, failure) < 0)
        return -1;
    return find_uid(&conf, SLURMD_USER, &site->slurmd_uid, failure);
}
