// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugins/spank/gpus/driver.h"

static const struct gpu_driver *const drivers[] = {&nvidia_driver, &amd_driver};

size_t gpu_places_list(const char *root, struct gpu_place places[GPU_PLACES_MAX])
{
    size_t count = 0;

    for (size_t i = 0; i < LENGTH(drivers); i++)
        count += drivers[i]->list(root, places + count, GPU_PLACES_MAX - count);
    return count;
}

size_t gpu_files_publish(const char *path)
{
    glob_t files = {0};
    char draft[PATH_MAX];

    for (size_t i = 0; i < LENGTH(drivers); i++)
        glob(drivers[i]->files, GLOB_BRACE | (i > 0 ? GLOB_APPEND : 0), NULL, &files);
    size_t count = files.gl_pathc;
    snprintf(draft, sizeof draft, "%s.draft", path);
    FILE *list = count > 0 ? fopen(draft, "we") : NULL;
    for (size_t i = 0; list && i < count; i++)
        fprintf(list, "%s\n", files.gl_pathv[i]);
    if (!list || fclose(list) != 0 || rename(draft, path) < 0)
        unlink(path);
    globfree(&files);
    return count;
}
