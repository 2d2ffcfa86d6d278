// SPDX-License-Identifier: GPL-2.0-or-later
// Whether what users start by ssh on a node stays in their job's cgroups, and so is counted.
#include <string.h>

#include "query/admin/check.h"

#define PAM_DIR "/etc/pam.d/"
#define INCLUDE_DEPTH_MAX 4

// Returns whether the service's file, or one that it includes, uses the module. `found` is that
// file. NOLINTNEXTLINE(misc-no-recursion): INCLUDE_DEPTH_MAX deep
static bool pam_uses(const char *service, const char *module, int depth, char found[PATH_MAX])
{
    char path[PATH_MAX], line[KIB], name[256];
    bool uses = false;

    conf_path_beside(PAM_DIR, service, path);
    FILE *file = depth < INCLUDE_DEPTH_MAX ? fopen(path, "re") : NULL;
    while (file && !uses && fgets(line, sizeof line, file)) {
        line[strcspn(line, "#")] = '\0';
        if (strstr(line, module))
            uses = memcpy(found, path, PATH_MAX);
        else if (sscanf(line, " @include %255s", name) == 1 ||
                 sscanf(line, "%*s include %255s", name) == 1 ||
                 sscanf(line, "%*s substack %255s", name) == 1)
            uses = pam_uses(name, module, depth + 1, found);
    }
    if (file)
        fclose(file);
    return uses;
}

void check_ssh(struct checkup *checkup)
{
    const char *flags = checkup->conf[PROLOG_FLAGS] ? checkup->conf[PROLOG_FLAGS] : "";
    char path[PATH_MAX];

    if (!checkup->slurmd || !pam_uses("sshd", "pam_slurm_adopt.so", 0, path))
        return;
    if (!strcasestr(flags, "Contain") && !strcasestr(flags, "X11") &&
        !strcasestr(flags, "RunInJob")) {
        check_failed(checkup,
                     "jobs have no extern step for pam_slurm_adopt, so work by ssh is not counted");
        remedy_do("add Contain to PrologFlags in slurm.conf, and restart Slurm's daemons");
    } else if (pam_uses("sshd", "pam_systemd.so", 0, path)) {
        check_failed(
            checkup,
            "pam_systemd takes ssh sessions out of their job, so work by ssh is not counted");
        remedy_do("comment out pam_systemd.so in %s", path);
    } else {
        check_passed("pam_slurm_adopt puts ssh sessions into their job");
    }
}
