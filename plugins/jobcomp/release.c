// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/release.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <string.h>

// Only the tests set this, to stand for a Slurm that was upgraded after the build.
#ifndef PATCH_OFFSET
#define PATCH_OFFSET 0
#endif

#define BUILT_FOR ((uint32_t)SLURM_VERSION_NUMBER + PATCH_OFFSET)

EXPORT uint32_t plugin_version = BUILT_FOR;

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

#define PARTS(version) (version) >> 16 & 0xff, (version) >> 8 & 0xff, (version)&0xff

int release_check(struct failure *failure)
{
    if (plugin_version == BUILT_FOR)
        return 0;
    return FAIL(
        failure,
        "jobcomp_jobeff.so was built for Slurm %u.%02u.%u, but this is %u.%02u.%u. Readings "
        "are still stored, but not how jobs ended. Rebuild jobeff with --with-slurm-source "
        "set to this release's source, install it, and restart slurmctld",
        PARTS(BUILT_FOR), PARTS(plugin_version));
}
