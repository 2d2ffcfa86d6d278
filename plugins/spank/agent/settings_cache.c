// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/settings_cache.h"

#include <pthread.h>
#include <sys/stat.h>

#include "common/util/clock.h"

// A file's times are coarse, so they need not show a second change that comes this soon.
#define SETTLED_MS (2 * SECOND_MS)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct settings cached;
static struct stat cached_file;

static _Thread_local complain_fn *callers_complain;
static _Thread_local bool has_complained;

static void note_complaint(const char *message)
{
    has_complained = true;
    if (callers_complain)
        callers_complain(message);
}

static bool take_cached(struct settings *settings, const struct stat *file)
{
    pthread_mutex_lock(&mutex);
    bool is_same = file->st_dev == cached_file.st_dev && file->st_ino == cached_file.st_ino &&
                   file->st_size == cached_file.st_size && file->st_ctime == cached_file.st_ctime;
    if (is_same)
        *settings = cached;
    pthread_mutex_unlock(&mutex);
    return is_same;
}

void settings_cache_load(struct settings *settings, const char *path, complain_fn *complain)
{
    int64_t now_ms = wall_ms();
    struct stat file;
    bool exists = stat(path ? path : SETTINGS_FILE, &file) == 0;

    if (exists && take_cached(settings, &file))
        return;
    callers_complain = complain;
    has_complained = false;
    settings_load(settings, path, note_complaint);
    if (!exists || has_complained || now_ms < file.st_ctime * SECOND_MS + SETTLED_MS)
        return;
    pthread_mutex_lock(&mutex);
    cached = *settings;
    cached_file = file;
    pthread_mutex_unlock(&mutex);
}
