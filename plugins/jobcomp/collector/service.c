// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "common/config/plugstack.h"
#include "common/util/clock.h"
#include "plugins/jobcomp/collector/collector.h"

#define LOCK_POLL_MS 50
#define HAND_OVER_MS (10 * MINUTE_MS)

// Only one collector may run. On a reconfigure the old one may still be finishing. Returns 1 if
// slurmctld ends meanwhile.
static int take_lock(const struct settings *settings, struct failure *failure)
{
    char path[PATH_MAX];

    settings_beside_store(settings, "collector.lock", path);
    if (store_check_place(settings->store, failure) < 0)
        return -1;
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return FAIL(failure, "%s: %m; the store's folder must exist and belong to SlurmUser", path);
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return FAIL(failure, "cannot lock %s: %m", path);
        if (lifeline_closed(LOCK_POLL_MS))
            return 1;
    }
    return 0;
}

static int serve(struct collector *collector, struct failure *failure)
{
    const struct address *address = &collector->settings.collector;
    bool is_local = collector->site.role != ROLE_BACKUP;
    int socket = -1;

    store_sort_beside(collector->settings.store);
    collector->forwards = !is_local;
    if (collector->forwards)
        log_message("this host is a backup controller, so records are forwarded to %s",
                    address->host);
    else if ((socket = listener_open(address->port, failure)) < 0)
        return -1;
    if ((is_local && writer_start(collector, failure) < 0) || inbox_start(collector, failure) < 0)
        return -1;

    if (socket >= 0) {
        log_message("storing in %s, listening on port %u", collector->settings.store,
                    address->port);
        listener_run(collector, socket);
    }
    while (!lifeline_closed(-1))
        continue;
    if (is_local)
        writer_stop();
    return 0;
}

// Fails if the settings leave it unclear which store is meant. Records then wait in the spool, so
// that history is not split between two stores.
static int load(struct collector *collector, struct failure *failure)
{
    const struct settings *settings = &collector->settings;

    int status = site_load(&collector->site, slurm_conf_path(), failure);
    log_to(collector->site.controller_log);
    settings_load(&collector->settings, NULL, log_line);
    plugstack_add_collector(&collector->settings, log_line);
    if (status == 0 && !*settings->collector.host)
        return FAIL(
            failure, SETTINGS_FILE
            " cannot be read, or has no valid 'collector: HOST', and plugstack.conf names none");
    if (status == 0 && settings->may_lack_store && access(settings->store, F_OK) < 0)
        return FAIL(failure, "no new store is made while " SETTINGS_FILE " has errors");
    return status;
}

void service_hand_over(void)
{
    static struct collector collector = {.forwards = true};
    struct failure failure;

    if (load(&collector, &failure) == 0 && collector.site.role == ROLE_BACKUP)
        inbox_forward_rest(&collector, monotonic_ms() + HAND_OVER_MS);
}

int service_run(void)
{
    static struct collector collector; // threads outlive this call
    struct failure failure;

    int status = load(&collector, &failure);
    if (status == 0)
        status = take_lock(&collector.settings, &failure);
    if (status == 0)
        status = serve(&collector, &failure);
    if (status < 0)
        log_message("cannot start, and will try again; records wait in the spool: %s",
                    failure.text);
    return status < 0 ? -1 : 0;
}
