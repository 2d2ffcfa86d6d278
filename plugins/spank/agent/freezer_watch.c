// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/freezer_watch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/util/thread.h"

// One for all steps, as root may have only 128.
static int inotify_fd;

static void *run(void *unused)
{
    struct inotify_event event; // those of a file have no name
    ssize_t size;

    pthread_setname_np(pthread_self(), "freezers");
    while ((size = read(inotify_fd, &event, sizeof event)) > 0 || errno == EINTR)
        if (size > 0 && event.mask & IN_MODIFY)
            callable_call_watcher(event.wd);
    return unused;
}

static void start(void)
{
    inotify_fd = inotify_init1(IN_CLOEXEC);
    if (inotify_fd >= 0 && thread_start(run, NULL) < 0) {
        close(inotify_fd);
        inotify_fd = -1;
    }
}

bool freezer_watch_begin(struct callable *step, int freezer_fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char path[32];

    pthread_once(&once, start);
    snprintf(path, sizeof path, "/proc/self/fd/%d", freezer_fd);
    int watch = inotify_add_watch(inotify_fd, path, IN_MODIFY);
    step->freezer_watch = MAX(watch, 0);
    return watch > 0;
}

// A step that has connected again has the same watch in both of its sessions.
void freezer_watch_end(struct callable *step)
{
    int watch = step->freezer_watch;

    step->freezer_watch = 0;
    if (watch > 0 && !callable_has_watcher(watch))
        inotify_rm_watch(inotify_fd, watch);
}
