// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/accounts.h"

#define INCLUDE_DEPTH_MAX 8

enum key { SLURM_USER, SLURMD_USER, AUTH_INFO, CONTROLLER_LOG, CLUSTER_NAME, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = {
    [SLURM_USER] = "SlurmUser",     [SLURMD_USER] = "SlurmdUser",
    [AUTH_INFO] = "AuthInfo",       [CONTROLLER_LOG] = "SlurmctldLogFile",
    [CLUSTER_NAME] = "ClusterName",
};

struct conf {
    char values[KEY_COUNT][1024];
    FILE *files[INCLUDE_DEPTH_MAX]; // the main file, and those being included
    size_t depth;
    const char *main_path;
};

const char *site_conf_path(void)
{
    static const char *const places[] = {SLURM_CONFDIR "/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *chosen = getenv("SLURM_CONF");

    for (size_t i = 0; !chosen && i < LENGTH(places); i++)
        if (access(places[i], R_OK) == 0)
            chosen = places[i];
    return chosen ? chosen : places[0];
}

static void push_file(struct conf *conf, const char *path)
{
    if (conf->depth < INCLUDE_DEPTH_MAX && (conf->files[conf->depth] = fopen(path, "re")))
        conf->depth++;
}

// A relative name starts from slurm.conf's folder, and %c stands for the cluster's name.
static void include(struct conf *conf, const char *name)
{
    const char *slash = strrchr(conf->main_path, '/'), *cluster = strstr(name, "%c");
    int folder = name[0] != '/' && slash ? (int)(slash - conf->main_path) + 1 : 0;
    int head = cluster ? (int)(cluster - name) : (int)strlen(name);
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*s%.*s%s%s", folder, conf->main_path, head, name,
             cluster ? conf->values[CLUSTER_NAME] : "", cluster ? cluster + 2 : "");
    push_file(conf, path);
}

static void read_line(struct conf *conf, char *line)
{
    line[strcspn(line, "#")] = '\0';
    while (*(line += strspn(line, " \t\r\n\""))) {
        char *key = line;
        size_t key_length = strcspn(key, "= \t\r\n");
        char *value = key + key_length + strspn(key + key_length, "= \t\"");

        line = value + strcspn(value, " \t\r\n\"");
        if (*line)
            *line++ = '\0';
        key[key_length] = '\0';
        if (strcasecmp(key, "Include") == 0)
            include(conf, value);
        for (enum key known = 0; known < KEY_COUNT; known++)
            if (strcasecmp(key, key_names[known]) == 0)
                snprintf(conf->values[known], sizeof conf->values[known], "%s", value);
    }
}

static void read_files(struct conf *conf)
{
    char *line = NULL;
    size_t capacity = 0;

    while (conf->depth > 0) {
        if (getline(&line, &capacity, conf->files[conf->depth - 1]) >= 0)
            read_line(conf, line);
        else
            fclose(conf->files[--conf->depth]);
    }
    free(line);
}

static int find_uid(const struct conf *conf, enum key key, uid_t *uid, struct failure *failure)
{
    const char *name = conf->values[key];
    *uid = 0;
    if (*name && user_id(name, uid) < 0)
        return FAIL(failure, "%s '%s' is no user on this host (see %s, or set SLURM_CONF)",
                    key_names[key], name, conf->main_path);
    return 0;
}

int site_load(struct site *site, const char *conf_path, struct failure *failure)
{
    struct conf conf = {.main_path = conf_path};

    push_file(&conf, conf_path);
    if (conf.depth == 0)
        snprintf(conf.values[SLURM_USER], sizeof conf.values[SLURM_USER], "slurm");
    read_files(&conf);

    const char *auth = conf.values[AUTH_INFO], *socket = strstr(auth, "socket=");
    socket = socket ? socket + strlen("socket=") : auth[0] == '/' ? auth : "";
    snprintf(site->munge_socket, sizeof site->munge_socket, "%.*s", (int)strcspn(socket, ","),
             socket);
    snprintf(site->controller_log, sizeof site->controller_log, "%s", conf.values[CONTROLLER_LOG]);
    if (find_uid(&conf, SLURM_USER, &site->slurm_uid, failure) < 0)
        return -1;
    return find_uid(&conf, SLURMD_USER, &site->slurmd_uid, failure);
}
