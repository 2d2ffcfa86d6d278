// SPDX-License-Identifier: GPL-2.0-or-later
// --flush: sends what this host has spooled. It is silent unless that fails, to suit
// HealthCheckProgram.
#include <err.h>
#include <glob.h>
#include <unistd.h>

#include "common/config/agent_socket.h"
#include "common/util/clock.h"
#include "common/wire/client.h"
#include "common/wire/spool_reader.h"
#include "query/admin/admin.h"

// Slurm kills a HealthCheckProgram after a minute, and that may have more to do.
#define FLUSH_MS (20 * SECOND_MS)

// Only the agent can read the ended jobs that it has yet to send or spool.
static int flush_agent(int64_t deadline, struct failure *failure)
{
    glob_t folders = {0};
    bool has_ended_jobs = glob(RUN_DIR "/" CLOSED_PREFIX "*", GLOB_NOSORT, NULL, &folders) == 0;

    globfree(&folders);
    return has_ended_jobs ? agent_call(AGENT_FLUSH, deadline, failure) : 0;
}

int view_flush(const struct source *source)
{
    struct site site;
    struct client client = {&source->settings->collector, &site,
                            .deadline = monotonic_ms() + FLUSH_MS};
    struct failure failure;
    uid_t uid = geteuid();

    if (site_load(&site, slurm_conf_path(), &failure) < 0)
        errx(EXIT_UNREACHABLE, "%s", failure.text);
    if (uid != 0 && uid != site.slurmd_uid && uid != site.slurm_uid)
        refuse(NULL, "--flush is for root, SlurmdUser and SlurmUser");

    int agent_status = flush_agent(monotonic_ms() + FLUSH_MS * 3 / 4, &failure);
    if (agent_status < 0)
        warnx("not all was sent: %s", failure.text);
    const struct spool spools[] = {node_spool(site.slurmd_uid), controller_spool(site.slurm_uid)};
    for (size_t i = 0; i < LENGTH(spools); i++) {
        int status =
            uid == 0 || uid == spools[i].owner
                ? spool_drain(&spools[i], client_deliver, &client, client.deadline, &failure)
                : 0;
        if (status != 0)
            warnx("not all was sent: %s", failure.text);
        if (status < 0)
            return EXIT_UNREACHABLE;
    }
    return agent_status < 0 ? EXIT_UNREACHABLE : EXIT_FOUND;
}
