// SPDX-License-Identifier: GPL-2.0-or-later
// The store, the nodes that it lacks, and the spools.
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report/format.h"
#include "common/store/store.h"
#include "query/check/check.h"

// A file that is younger may simply be on its way.
#define BACKLOG_SECONDS 60

static bool is_owned(struct checkup *checkup, const char *folder)
{
    const char *store = checkup->settings->store;
    uid_t owner = checkup->site.slurm_uid;
    struct stat status;

    if (stat(folder, &status) == 0 && status.st_uid == owner && status.st_mode & S_IWUSR &&
        (stat(store, &status) < 0 || (status.st_uid == owner && status.st_mode & S_IWUSR)))
        return true;
    check_failed(checkup, "SlurmUser cannot write to %s", store);
    // The folder may be shared with other programs, whose files must stay as they are.
    if (access(store, F_OK) < 0)
        remedy_run("install -d -o %u -m 700 %s", owner, folder);
    else
        remedy_run("chown %u %s %s* && chmod u+w %s %s*", owner, folder, store, folder, store);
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
        remedy_run("srun --nodelist='%s' jobeff-query --check", health->silent_nodes);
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
    if (!is_owned(checkup, folder))
        return;
    if (access(settings->store, F_OK) < 0) {
        check_skipped("%s, which the collector makes when it first starts", settings->store);
        return;
    }
    struct store *store = store_open(settings->store, STORE_READ, &failure);
    if (store && store_health(store, checkup->arena, settings->partitions, wall_ms(), &health,
                              &failure) == 0) {
        check_health(checkup, &health);
    } else {
        check_failed(checkup, "%s", failure.text);
        remedy_do("unless a later jobeff wrote it, move %s* aside; put a backup there, or nothing "
                  "for a new store",
                  settings->store);
    }
    store_close(store);
}

static size_t count_overdue(const char *folder)
{
    DIR *listing = opendir(folder);
    const struct dirent *entry;
    struct stat status;
    size_t count = 0;

    while (listing && (entry = readdir(listing)))
        count += strlen(entry->d_name) > SPOOL_ID_DIGITS &&
                 strcmp(entry->d_name + SPOOL_ID_DIGITS, SPOOL_READY) == 0 &&
                 fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
                 status.st_mtime < time(NULL) - BACKLOG_SECONDS;
    if (listing)
        closedir(listing);
    return count;
}

void check_spool(struct checkup *checkup, const char *whose, struct spool spool)
{
    size_t overdue = count_overdue(spool.dirs[ON_DISK]) + count_overdue(spool.dirs[IN_MEMORY]);

    if (overdue == 0) {
        check_passed("nothing waits in %s spool", whose);
        return;
    }
    check_failed(checkup, "%s spool has %s from over a minute ago", whose,
                 format_count((double)overdue, "file").chars);
    remedy_run("jobeff-query --flush");
}
