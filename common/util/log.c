// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "common/util/clock.h"

#define CAUSES_A_MINUTE 4

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char log_path[PATH_MAX];

// What the present log was told in the last minute.
static struct kind {
    const char *format;
    int64_t until_ms;
    uint32_t gists[CAUSES_A_MINUTE];
} kinds[32];

void log_to(const char *path)
{
    pthread_mutex_lock(&mutex);
    if (strcmp(log_path, path) != 0)
        memset(kinds, 0, sizeof kinds);
    snprintf(log_path, sizeof log_path, "%s", path);
    pthread_mutex_unlock(&mutex);
}

// Numbers are left out, since they differ where the cause does not.
static uint32_t gist_of(const char *text)
{
    uint32_t hash = 1;

    for (; *text; text++)
        if (!isdigit((unsigned char)*text))
            hash = hash * 31 + (uint8_t)*text;
    return hash;
}

static bool is_due(const char *format, uint32_t gist)
{
    struct kind *kind = kinds;
    size_t i = 0;

    pthread_mutex_lock(&mutex);
    while (kind < kinds + LENGTH(kinds) - 1 && kind->format && kind->format != format)
        kind++;
    if (ms_until(kind->until_ms) == 0)
        *kind = (struct kind){format, monotonic_ms() + MINUTE_MS, {0}};
    while (i < CAUSES_A_MINUTE && kind->gists[i] && kind->gists[i] != gist)
        i++;
    bool due = i < CAUSES_A_MINUTE && !kind->gists[i];
    if (due)
        kind->gists[i] = gist;
    pthread_mutex_unlock(&mutex);
    return due;
}

void log_line(const char *text)
{
    char path[PATH_MAX], stamp[32];

    pthread_mutex_lock(&mutex);
    memcpy(path, log_path, sizeof path);
    pthread_mutex_unlock(&mutex);
    // Opened each time, so that the log can be rotated.
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        syslog(LOG_DAEMON | LOG_WARNING, "%s", text);
        return;
    }
    int64_t now_ms = wall_ms();
    time_t now = now_ms / SECOND_MS;
    strftime(stamp, sizeof stamp, "%FT%T", localtime_r(&now, &(struct tm){0}));
    dprintf(fd, "[%s.%03d] %s: %s\n", stamp, (int)(now_ms % SECOND_MS),
            program_invocation_short_name, text);
    close(fd);
}

void log_message(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (is_due(format, gist_of(text)))
        log_line(text);
}
