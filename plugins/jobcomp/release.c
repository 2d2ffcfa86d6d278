// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/release.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <string.h>

#include "common/util/base.h"

EXPORT uint32_t plugin_version = SLURM_VERSION_NUMBER;

static int find_auth_plugin(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (strncmp(basename(library->dlpi_name), "auth_", strlen("auth_")) != 0)
        return 0;
    snprintf(path, PATH_MAX, "%s", library->dlpi_name);
    return 1;
}

// Runs inside dlopen, ahead of Slurm's check. The auth plugin is always loaded by then, and has
// passed that check.
__attribute__((constructor)) static void adopt_running_version(void)
{
    char path[PATH_MAX];
    void *auth =
        dl_iterate_phdr(find_auth_plugin, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!auth)
        return;

    const uint32_t *version = dlsym(auth, "plugin_version");
    if (version)
        plugin_version = *version;
    dlclose(auth);
}

uint32_t running_release(void)
{
    return plugin_version;
}
