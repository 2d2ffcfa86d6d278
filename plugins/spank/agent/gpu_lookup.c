// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/gpu_lookup.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/config/slurm_conf.h"
#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/util/node_list.h"

#define WAIT_MS (10 * SECOND_MS)

// Of "gpu:a100:1(IDX:0),gpu:v100:2(IDX:2-3),shard:1(1/4,0/4)". False for a shared kind.
static bool parse_gres(char *list, struct gpu_grant *grant)
{
    char indexes[KIB] = "";

    if (strstr(list, "shard:") || strstr(list, "mps:"))
        return false;
    for (char *item = list; (item = strstr(item, "gpu:")) && (item = strstr(item, "(IDX:"));) {
        item += strlen("(IDX:");
        snprintf(indexes + strlen(indexes), sizeof indexes - strlen(indexes), "%s%.*s",
                 *indexes ? "," : "", (int)strcspn(item, ")"), item);
    }
    *grant = gpu_grant_parse(indexes);
    return true;
}

// The id of an array or a heterogeneous job also brings the other members.
bool gpu_lookup_parse(FILE *text, uint32_t job_id, const char *node, struct gpu_grant *grant)
{
    bool is_own = false, is_found = false;
    char *line = NULL, *gres;
    size_t capacity = 0;

    while (!is_found && getline(&line, &capacity, text) >= 0) {
        char *start = line + strspn(line, " ");
        if (strncmp(line, "JobId=", strlen("JobId=")) == 0)
            is_own = strtoul(line + strlen("JobId="), NULL, 10) == job_id;
        if (!is_own || strncmp(start, "Nodes=", strlen("Nodes=")) != 0 ||
            !(gres = strstr(start, " GRES=")))
            continue;
        start[strcspn(start, " ")] = '\0';
        is_found = node_list_has(start + strlen("Nodes="), node) && parse_gres(gres + 1, grant);
    }
    free(line);
    return is_found;
}

// PREFIX/sbin/slurmstepd becomes PREFIX/sbin/../bin/scontrol.
static bool find_scontrol(pid_t stepd, char path[PATH_MAX])
{
    char link[32], program[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/%d/exe", stepd);
    if (readlink(link, program, sizeof program - 1) < 0)
        return false;
    conf_path_beside(program, "../bin/scontrol", path);
    return true;
}

bool gpu_lookup(const struct step_info *step, pid_t stepd, struct gpu_grant *grant)
{
    char env[] = "/usr/bin/env", conf[PATH_MAX + 16], scontrol[PATH_MAX], job[16];
    char details[] = "--details", show[] = "show", what[] = "job";
    char *const arguments[] = {env, conf, scontrol, details, show, what, job, NULL};
    int64_t deadline = monotonic_ms() + WAIT_MS;
    int fd = memfd_create("scontrol", MFD_CLOEXEC);
    FILE *said = fd < 0 ? NULL : fdopen(fd, "r");

    snprintf(conf, sizeof conf, "SLURM_CONF=%s", slurm_conf_path());
    snprintf(job, sizeof job, "%u", step->facts.job_id);
    pid_t child =
        said && find_scontrol(stepd, scontrol) ? spawn(arguments, (int[]){fd, fd, fd}, 3) : -1;
    while (child > 0 && waitpid(child, NULL, WNOHANG) == 0)
        if (!pause_before(deadline, 20) && kill(child, SIGKILL) == 0)
            waitpid(child, NULL, 0);

    bool is_found = child > 0 && fseek(said, 0, SEEK_SET) == 0 &&
                    gpu_lookup_parse(said, step->facts.job_id, step->node, grant);
    if (said)
        fclose(said);
    else if (fd >= 0)
        close(fd);
    return is_found;
}
