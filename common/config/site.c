// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/site.h"

#include <stdio.h>
#include <string.h>

#include "common/util/accounts.h"

enum key { SLURM_USER, SLURMD_USER, AUTH_INFO, CONTROLLER_LOG, JOB_COMP_TYPE, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = {
    [SLURM_USER] = "SlurmUser",      [SLURMD_USER] = "SlurmdUser",
    [AUTH_INFO] = "AuthInfo",        [CONTROLLER_LOG] = "SlurmctldLogFile",
    [JOB_COMP_TYPE] = "JobCompType",
};

struct found {
    const char *path;
    char values[KEY_COUNT][1024];
};

static void keep_known(void *context, const struct conf_pair *pair)
{
    struct found *found = context;

    for (enum key known = 0; known < KEY_COUNT; known++)
        if (conf_key_is(pair, key_names[known]))
            snprintf(found->values[known], sizeof found->values[known], "%s", pair->value);
}

static int find_uid(const struct found *found, enum key key, uid_t *uid, struct failure *failure)
{
    const char *name = found->values[key];
    *uid = 0;
    if (*name && user_id(name, uid) < 0)
        return FAIL(failure, "%s '%s' is no user on this host (see %s, or set SLURM_CONF)",
                    key_names[key], name, found->path);
    return 0;
}

bool site_keeps_history(const char *conf_path)
{
    struct found found = {.path = conf_path};

    slurm_conf_read(conf_path, keep_known, &found);
    return strcmp(found.values[JOB_COMP_TYPE], "jobcomp/jobeff") == 0;
}

int site_load(struct site *site, const char *conf_path, struct failure *failure)
{
    struct found found = {.path = conf_path};

    if (slurm_conf_read(conf_path, keep_known, &found) < 0)
        snprintf(found.values[SLURM_USER], sizeof found.values[SLURM_USER], "slurm");

    const char *auth = found.values[AUTH_INFO], *socket = strstr(auth, "socket=");
    socket = socket ? socket + strlen("socket=") : auth[0] == '/' ? auth : "";
    snprintf(site->munge_socket, sizeof site->munge_socket, "%.*s", (int)strcspn(socket, ","),
             socket);
    snprintf(site->controller_log, sizeof site->controller_log, "%s", found.values[CONTROLLER_LOG]);
    if (find_uid(&found, SLURM_USER, &site->slurm_uid, failure) < 0)
        return -1;
    return find_uid(&found, SLURMD_USER, &site->slurmd_uid, failure);
}
