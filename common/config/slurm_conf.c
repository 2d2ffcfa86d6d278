// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/slurm_conf.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define INCLUDE_DEPTH_MAX 8

struct conf {
    const char *main_path;
    conf_visit_fn *visit;
    void *context;
    FILE *files[INCLUDE_DEPTH_MAX]; // the main file, and those being included
    size_t depth;
    char cluster[256];
    bool line_goes_on; // the last one ended in a backslash
};

static const char *chosen_path;

void slurm_conf_choose(const char *path)
{
    chosen_path = path;
}

void conf_path_beside(const char *other, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%.*s%s", name[0] == '/' ? 0 : (int)(basename(other) - other), other,
             name);
}

const char *slurm_conf_path(void)
{
    static const char *const places[] = {SLURM_CONFDIR "/slurm.conf", FETCHED_SLURM_CONF};
    const char *chosen = chosen_path ? chosen_path : getenv("SLURM_CONF");

    for (size_t i = 0; !chosen && i < LENGTH(places); i++)
        if (access(places[i], R_OK) == 0)
            chosen = places[i];
    return chosen ? chosen : places[0];
}

bool conf_key_is(const struct conf_pair *pair, const char *key)
{
    return strcasecmp(pair->key, key) == 0;
}

// A file that included itself n times would be read n to the power of the depth times.
static bool is_being_read(const struct conf *conf, const char *path)
{
    struct stat named, open;

    for (size_t i = 0; i < conf->depth && stat(path, &named) == 0; i++)
        if (fstat(fileno(conf->files[i]), &open) == 0 && open.st_dev == named.st_dev &&
            open.st_ino == named.st_ino)
            return true;
    return false;
}

static void push_file(struct conf *conf, const char *path)
{
    if (conf->depth < INCLUDE_DEPTH_MAX && !is_being_read(conf, path) &&
        (conf->files[conf->depth] = fopen(path, "re")))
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
             cluster ? conf->cluster : "", cluster ? cluster + 2 : "");
    push_file(conf, path);
}

static void read_line(struct conf *conf, char *line)
{
    bool starts_line = !conf->line_goes_on;

    line[strcspn(line, "#")] = '\0';
    conf->line_goes_on = strchr(line, '\\') != NULL;
    for (; *(line += strspn(line, " \t\r\n\"\\")); starts_line = false) {
        char *key = line;
        size_t key_length = strcspn(key, "= \t\r\n");
        char *value = key + key_length + strspn(key + key_length, "= \t\"");
        const struct conf_pair pair = {key, value, starts_line};

        line = value + strcspn(value, " \t\r\n\"\\");
        if (*line)
            *line++ = '\0';
        key[key_length] = '\0';
        if (conf_key_is(&pair, "ClusterName"))
            snprintf(conf->cluster, sizeof conf->cluster, "%s", value);
        if (conf_key_is(&pair, "Include"))
            include(conf, value);
        else
            conf->visit(conf->context, &pair);
    }
}

int slurm_conf_read(const char *path, conf_visit_fn *visit, void *context)
{
    struct conf conf = {.main_path = path, .visit = visit, .context = context};
    char *line = NULL;
    size_t capacity = 0;

    push_file(&conf, path);
    if (conf.depth == 0)
        return -1;
    while (conf.depth > 0) {
        if (getline(&line, &capacity, conf.files[conf.depth - 1]) >= 0)
            read_line(&conf, line);
        else
            fclose(conf.files[--conf.depth]);
    }
    free(line);
    return 0;
}
