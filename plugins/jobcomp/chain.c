// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/chain.h"

#include "common/config/also_jobcomp.h"
#include "plugins/jobcomp/slurm_calls.h"

// Slurm's own loader searches PluginDir, checks the version and calls init. It is in no installed
// header, but has been the same from 22.05 to 26.05.
typedef void *load_fn(const char *type, int count, const char *names[], void *pointers[]);
typedef void unload_fn(void *plugin);

static void *other;

int chain_load(struct failure *failure)
{
    char type[JOBCOMP_TYPE_BYTES];
    load_fn *load = (load_fn *)find_function(RTLD_DEFAULT, "plugin_load_and_link");

    also_jobcomp_read(SETTINGS_FILE, type);
    if (!*type)
        return 0;
    if (!load || !(other = load(type, 0, NULL, NULL)))
        return FAIL(
            failure,
            "also_jobcomp: Slurm cannot load %s, so it gets no records; is it in PluginDir?", type);
    return 0;
}

void chain_unload(void)
{
    unload_fn *unload = (unload_fn *)find_function(RTLD_DEFAULT, "plugin_unload");

    if (other && unload)
        unload(other);
    other = NULL;
}

chain_hook_fn chain_hook(const char *name)
{
    return other ? find_function(other, name) : NULL;
}
