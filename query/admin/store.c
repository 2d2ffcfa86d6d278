// SPDX-License-Identifier: GPL-2.0-or-later
// The store, the nodes that it lacks, and the spools.
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/analysis/summary/format.h"
#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/wire/spool_reader.h"
#include "query/admin/check.h"

// A file that is younger may simply be on its way.
#define BACKLOG_SECONDS 60

// In doubt it may: the collector's answer tells the rest.
static bool may_write(uid_t uid, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (uid == 0 || status.st_mode & (status.st_uid == uid ? S_IWUSR : S_IWGRP | S_IWOTH));
}

static bool is_writable(struct checkup *checkup, const char *folder)
{
    const char *store = checkup->settings->store;
    uid_t owner = checkup->site.slurm_uid;

    if (may_write(owner, folder) && (may_write(owner, store) || access(store, F_OK) < 0))
        return true;
    check_failed(checkup, "SlurmUser cannot write to %s", store);
    // A folder that exists may be one such as /var/lib, whose owner must not be changed.
    if (access(folder, F_OK) < 0)
        remedy_run("install -d -o %u -m 700 %s", owner, folder);
    else if (may_write(owner, folder))
        remedy_run("chown %u %s* && chmod u+w %s*", owner, store, store);
    else
        remedy_do("if %s is for jobeff alone, give it to uid %u; if not, set 'store:' to a file in "
                  "one that is",
                  folder, owner);
    return false;
}

static void check_health(struct checkup *checkup, const struct health *health)
{
    const char *store = checkup->settings->store;

    if (health->room == ROOM_FOR_ALL) {
        check_passed("%s opens, and its disk has room", store);
    } else {
        check_failed(checkup, "the disk of %s is nearly full, so %s stored", store,
                     health->room == ROOM_FOR_NOTHING ? "nothing is" : "no series are");
        remedy_do("free some space, or add 'keep_series: 90d' to %s and restart slurmctld",
                  checkup->settings_path);
    }
    if (health->upgrade.name)
        check_passed("its upgrade '%s' goes on in the background, and is %.0f%% done",
                     health->upgrade.name, floor(100 * health->upgrade.share_done));
    if (health->rejected > 0) {
        check_failed(checkup, "its table 'rejected' holds %lld messages that could not be stored",
                     (long long)health->rejected);
        remedy_do("read why with: sqlite3 %s 'SELECT DISTINCT why FROM rejected', and then empty "
                  "that table",
                  store);
    }
    if (health->silent_nodes) {
        check_failed(checkup, "these nodes sent nothing on their latest job: %s",
                     health->silent_nodes);
        remedy_do("run jobeff-query --check on each of them");
    } else {
        check_passed("no node runs jobs without reporting");
    }
}

void check_store(struct checkup *checkup)
{
    const struct settings *settings = checkup->settings;
    char folder[PATH_MAX];
    struct failure failure;
    struct health health;

    settings_beside_store(settings, "", folder);
    if (store_check_place(settings->store, &failure) < 0) {
        check_failed(checkup, "%s", failure.text);
        remedy_do("set 'store:' in %s to a file on a local disk, and restart slurmctld",
                  checkup->settings_path);
        return;
    }
    if (!is_writable(checkup, folder))
        return;
    if (access(settings->store, F_OK) < 0) {
        if (checkup->collector_answers) {
            check_failed(checkup, "%s does not exist, so the running collector keeps another store",
                         settings->store);
            remedy_do("restart slurmctld to use it. To keep the history, move the store there "
                      "while slurmctld is stopped");
        } else {
            check_skipped("%s, which the collector makes when it first starts", settings->store);
        }
        return;
    }
    struct store *store = store_open(settings->store, STORE_READ, &failure);
    if (store && store_health(store, checkup->arena, settings->partitions, wall_ms(), &health,
                              &failure) == 0) {
        check_health(checkup, &health);
    } else {
        check_failed(checkup, "%s", failure.text);
        remedy_do("mend that; what waits in the spools meanwhile is then stored");
    }
    store_close(store);
}

static size_t count_older(const char *folder, const char *ending, time_t seconds)
{
    DIR *listing = opendir(folder);
    const struct dirent *entry;
    struct stat status;
    size_t count = 0;

    while (listing && (entry = readdir(listing)))
        count += spool_name_ends_in(entry->d_name, ending) &&
                 fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
                 status.st_mtime <= time(NULL) - seconds;
    if (listing)
        closedir(listing);
    return count;
}

void check_spool(struct checkup *checkup, const char *whose, struct spool spool)
{
    size_t overdue = 0;

    for (enum spool_place place = 0; place < SPOOL_PLACES; place++) {
        size_t bad = count_older(spool.dirs[place], SPOOL_BAD, 0);
        overdue += count_older(spool.dirs[place], SPOOL_READY, BACKLOG_SECONDS);
        if (bad == 0)
            continue;
        check_failed(checkup, "%s spool has %s that could not be read, so history is missing",
                     whose, format_count((double)bad, "file").chars);
        remedy_do("the daemon's log says why. To try again, rename %s/*" SPOOL_BAD
                  " to *" SPOOL_READY "; to give up, delete them",
                  spool.dirs[place]);
    }
    if (overdue == 0) {
        check_passed("nothing waits in %s spool", whose);
        return;
    }
    check_failed(checkup, "%s spool has %s from over a minute ago", whose,
                 format_count((double)overdue, "file").chars);
    remedy_run("jobeff-query --flush");
}
