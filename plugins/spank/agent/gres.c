// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/gres.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/config/slurm_conf.h"
#include "common/util/parse.h"

struct reading {
    struct arena *arena;
    const char *node;
    struct gres *gres;
    bool has_cgroup_tasks, has_own_autodetect;
    const char *by_default, **declared; // the second is where this line's Gres= goes, or NULL
    struct line {
        const char *nodes, *name, *files, *autodetect;
        bool is_one_gpu; // its files are MultipleFiles
    } line;
};

static void end_line(struct reading *reading)
{
    const struct line line = reading->line;
    struct gres *gres = reading->gres;
    struct node_list files;

    reading->line = (struct line){0};
    if (line.nodes && !node_list_has(line.nodes, reading->node))
        return;
    // One that stands alone is for all nodes that have none of their own.
    if (line.autodetect && (line.nodes || line.name || !reading->has_own_autodetect)) {
        gres->autodetect = strcasecmp(line.autodetect, "off") == 0 ? NULL : line.autodetect;
        reading->has_own_autodetect = line.nodes || line.name;
    }
    if (!line.name || strcasecmp(line.name, "gpu") != 0 || !line.files ||
        node_list_expand(reading->arena, line.files, &files) < 0)
        return;
    size_t each = line.is_one_gpu ? files.count : 1;
    for (size_t i = 0; i < files.count && gres->count < GPU_PLACES_MAX; i += each)
        gres->files[gres->count++] = (struct node_list){files.names + i, each};
}

static void visit_gres(void *context, const struct conf_pair *pair)
{
    struct reading *reading = context;
    struct line *line = &reading->line;

    if (pair->starts_line)
        end_line(reading);
    line->is_one_gpu |= conf_key_is(pair, "MultipleFiles");
    const char *value = arena_strdup(reading->arena, pair->value);
    if (conf_key_is(pair, "File") || conf_key_is(pair, "Files") ||
        conf_key_is(pair, "MultipleFiles"))
        line->files = value;
    else if (conf_key_is(pair, "NodeName"))
        line->nodes = value;
    else if (conf_key_is(pair, "Name"))
        line->name = value;
    else if (conf_key_is(pair, "AutoDetect"))
        line->autodetect = value;
}

static void visit_others(void *context, const struct conf_pair *pair)
{
    struct reading *reading = context;

    if (pair->starts_line)
        reading->declared = NULL;
    if (conf_key_is(pair, "NodeName") && strcasecmp(pair->value, "DEFAULT") == 0) {
        reading->declared = &reading->by_default;
    } else if (conf_key_is(pair, "NodeName") && node_list_has(pair->value, reading->node)) {
        reading->declared = &reading->gres->declared;
        *reading->declared = reading->by_default ? reading->by_default : "";
    } else if (conf_key_is(pair, "Gres") && reading->declared) {
        *reading->declared = arena_strdup(reading->arena, pair->value);
    } else if (conf_key_is(pair, "GresTypes")) {
        reading->gres->has_shards = strcasestr(pair->value, "shard");
        reading->gres->has_mps = strcasestr(pair->value, "mps");
    } else if (conf_key_is(pair, "TaskPlugin")) {
        reading->has_cgroup_tasks = strstr(pair->value, "cgroup");
    } else if (conf_key_is(pair, "ConstrainDevices")) {
        reading->gres->is_confined = is_one_of(pair->value, "yes true up 1");
    }
}

void gres_read(struct arena *arena, const char *slurm_conf, const char *node, struct gres *gres)
{
    struct reading reading = {arena, node, .gres = gres};
    char path[PATH_MAX];

    *gres = (struct gres){.count = 0};
    slurm_conf_read(slurm_conf, visit_others, &reading);
    conf_path_beside(slurm_conf, "cgroup.conf", path);
    slurm_conf_read(path, visit_others, &reading);
    gres->is_confined &= reading.has_cgroup_tasks;
    conf_path_beside(slurm_conf, "gres.conf", path);
    slurm_conf_read(path, visit_gres, &reading);
    end_line(&reading);
}

// gres.conf may name a link, such as one in /dev/dri/by-path.
static bool has_file(const struct node_list *files, const struct gpu_place *place)
{
    char real[PATH_MAX];

    for (size_t i = 0; i < files->count; i++)
        if (strcmp(realpath(files->names[i], real) ? real : files->names[i], place->file) == 0)
            return true;
    return false;
}

static bool is_detected(const struct gres *gres, const struct gpu_place *place)
{
    bool is_named = gres->count == 0;

    for (size_t i = 0; i < gres->count; i++)
        is_named |= has_file(&gres->files[i], place);
    return is_named && (is_one_of(gres->autodetect, place->driver->autodetect) ||
                        is_one_of(gres->autodetect, "full"));
}

static int by_file(const void *left, const void *right)
{
    return strverscmp((*(const struct gpu_place *const *)left)->file,
                      (*(const struct gpu_place *const *)right)->file);
}

static int by_address(const void *left, const void *right)
{
    const struct gpu_place *a = *(const struct gpu_place *const *)left,
                           *b = *(const struct gpu_place *const *)right;
    int order = strcmp(a->address, b->address);

    return order ? order : COMPARE(a, b);
}

// Slurm spells a model in lower case with underscores, and a type is any part of that.
static bool is_of_type(const struct gpu_place *place, const char *type)
{
    char name[GPU_TEXT_BYTES];

    for (size_t i = 0; i < sizeof name; i++)
        name[i] = (char)(place->model[i] == ' ' ? '_' : place->model[i]);
    return strcasestr(name, type);
}

// Moves up to `wanted` of that type to `kept` and on. Returns how many are kept then.
static size_t keep_of_type(const struct gpu_place **order, size_t kept, size_t count,
                           const char *type, size_t wanted)
{
    bool is_known = false;

    // The kernel does not tell a slice's type, or all of AMD's names.
    for (size_t i = 0; i < count; i++)
        is_known |= is_of_type(order[i], type);
    for (size_t i = kept; i < count && wanted > 0; i++) {
        const struct gpu_place *place = order[i];
        if (is_known && !is_of_type(place, type))
            continue;
        memmove(order + kept + 1, order + kept, (i - kept) * sizeof(void *));
        order[kept++] = place;
        wanted--;
    }
    return kept;
}

// Slurm ignores what it detects beyond the node's Gres=, such as "gpu:a100:4,shard:8", and then
// denies no job those files. `order` is by file. Returns how many are left.
static size_t keep_declared(const char *declared, const struct gpu_place **order, size_t count)
{
    char list[KIB], *rest = list;
    size_t kept = 0;

    snprintf(list, sizeof list, "%s", declared);
    for (char *item; (item = strsep(&rest, ","));) {
        const char *type = "";
        uint32_t wanted = 1;
        if (strcasecmp(strsep(&item, ":"), "gpu") != 0)
            continue;
        for (const char *word; (word = strsep(&item, ":"));)
            if (parse_uint32(word, &wanted) < 0 && strcmp(word, "no_consume") != 0)
                type = word;
        kept = keep_of_type(order, kept, count, type, wanted);
    }
    return kept;
}

size_t gres_order(const struct gres *gres, const struct gpu_place *places, size_t count,
                  const struct gpu_place *order[GPU_PLACES_MAX])
{
    size_t listed = 0;

    for (const struct gpu_place *place = places; gres->autodetect && place < places + count;
         place++)
        if (is_detected(gres, place))
            order[listed++] = place;
    if (listed > 0) {
        qsort(order, listed, sizeof(void *), by_file);
        if (gres->declared && gres->count == 0)
            listed = keep_declared(gres->declared, order, listed);
        // Only AutoDetect=nvidia does not go by the PCI bus.
        qsort(order, listed, sizeof(void *),
              is_one_of(gres->autodetect, "nvidia") ? by_file : by_address);
        return listed;
    }
    for (; listed < gres->count; listed++) {
        order[listed] = NULL;
        for (const struct gpu_place *place = places; place < places + count; place++)
            order[listed] = has_file(&gres->files[listed], place) ? place : order[listed];
    }
    return listed;
}
