// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/configless.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/analysis/summary/format.h"

static struct text path;

// Of "SlurmUser = slurm(64030)" and "SlurmctldHost[0] = ctl(10.0.0.1)", writes what slurm.conf
// would have.
static void translate(FILE *shown, int conf)
{
    char line[KIB], key[64], value[256];
    unsigned uid;

    while (fgets(line, sizeof line, shown)) {
        if (sscanf(line, "%63[A-Za-z]%*[^=]= %255s", key, value) != 2)
            continue;
        // NOLINTNEXTLINE(cert-err34-c): Slurm has printed it from a uid
        if (strstr(key, "User") && sscanf(value, "%*[^(](%u)", &uid) == 1)
            dprintf(conf, "%s=%u\n", key, uid);
        else if (strcmp(value, "(null)") != 0)
            dprintf(conf, "%s=%s\n", key, value);
    }
}

void configless_ask_controller(struct settings *settings)
{
    struct failure failure;
    struct site site;

    if (*settings->collector.host || access(slurm_conf_path(), F_OK) == 0)
        return;
    int conf = memfd_create("slurm.conf", MFD_CLOEXEC);
    if (conf < 0)
        return;
    // Where it finds no controller, scontrol looks for a minute.
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant
    FILE *shown = popen("unset SLURM_CLUSTERS; timeout 5 '" SLURM_PREFIX
                        "/bin/scontrol' show config 2>/dev/null",
                        "re");
    if (!shown)
        return;
    translate(shown, conf);
    path = format_text("/proc/self/fd/%d", conf);
    if (pclose(shown) != 0 || site_load(&site, path.chars, &failure) < 0)
        return;
    slurm_conf_choose(path.chars);

    const struct address *listed = settings_collector_of(settings, site.cluster);
    if (listed)
        settings->collector = *listed;
    else if (site_keeps_history(path.chars))
        settings_set(settings, "collector", site.primary, &failure);
}

bool configless_has_asked(void)
{
    return slurm_conf_path() == path.chars;
}
