// SPDX-License-Identifier: GPL-2.0-or-later
// Limits the queries under way, and says what each user may see.
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "common/util/accounts.h"
#include "plugins/jobcomp/collector/collector.h"

// Users' queries get few of the threads, so that deliveries always find one.
#define QUERIES_MAX 32
#define QUERIES_EACH_MAX 8

static struct {
    pthread_mutex_t mutex;
    struct {
        uid_t uid;
        int fd;
    } list[QUERIES_MAX];
    size_t count;
} slots = {.mutex = PTHREAD_MUTEX_INITIALIZER};

int query_slot_take(uid_t uid, int fd, struct failure *failure)
{
    size_t own = 0;

    pthread_mutex_lock(&slots.mutex);
    for (size_t i = 0; i < slots.count; i++)
        own += slots.list[i].uid == uid;
    bool is_admitted = slots.count < QUERIES_MAX && own < QUERIES_EACH_MAX;
    if (is_admitted) {
        slots.list[slots.count].uid = uid;
        slots.list[slots.count++].fd = fd;
    }
    pthread_mutex_unlock(&slots.mutex);
    return is_admitted ? 0
                       : FAIL(failure,
                              "too many questions at once (%d from one user, %d in all); try again",
                              QUERIES_EACH_MAX, QUERIES_MAX);
}

void query_slot_release(int fd)
{
    size_t i = 0;

    pthread_mutex_lock(&slots.mutex);
    while (slots.list[i].fd != fd)
        i++;
    slots.list[i] = slots.list[--slots.count];
    pthread_mutex_unlock(&slots.mutex);
}

void query_slots_cut_off(void)
{
    pthread_mutex_lock(&slots.mutex);
    for (size_t i = 0; i < slots.count; i++)
        shutdown(slots.list[i].fd, SHUT_RDWR);
    pthread_mutex_unlock(&slots.mutex);
}

bool is_slurm_user(uid_t uid)
{
    return uid == 0 || uid == geteuid();
}

static bool has_group(char *const *groups, const char *name)
{
    for (; groups && *groups; groups++)
        if (strcmp(*groups, name) == 0)
            return true;
    return false;
}

struct viewer viewer_of(const struct settings *settings, uid_t uid, struct arena *arena)
{
    struct viewer viewer = {.uid = uid, .sees_all = is_slurm_user(uid)};

    if (!viewer.sees_all && *settings->admins)
        viewer.sees_all = user_in_group(uid, settings->admins);
    if (viewer.sees_all || !*settings->account_viewers)
        return viewer;

    char *const *groups = user_group_names(arena, uid);
    char *lines = arena_strdup(arena, settings->account_viewers);
    viewer.accounts = arena_array(arena, strlen(settings->account_viewers), sizeof(char *));
    for (char *line; viewer.accounts && (line = strsep(&lines, "\n"));) {
        const char *group = strsep(&line, "\t");
        for (char *account; has_group(groups, group) && (account = strsep(&line, ", "));)
            if (*account)
                viewer.accounts[viewer.account_count++] = account;
    }
    return viewer;
}
