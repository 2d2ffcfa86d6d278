// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <time.h>

#include "common/clock.h"
#include "plugins/jobcomp/collector/collector.h"

static const char *log_path = "";

void log_to(const char *path)
{
    log_path = path;
}

static bool is_due(const char *format)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        const char *format;
        int64_t next_ms;
    } kinds[32];
    size_t i = 0;

    pthread_mutex_lock(&mutex);
    while (i < LENGTH(kinds) - 1 && kinds[i].format && kinds[i].format != format)
        i++;
    bool due = monotonic_ms() >= kinds[i].next_ms;
    if (due) {
        kinds[i].format = format;
        kinds[i].next_ms = monotonic_ms() + MINUTE_MS;
    }
    pthread_mutex_unlock(&mutex);
    return due;
}

void log_message(const char *format, ...)
{
    char text[1024], stamp[32];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!is_due(format))
        return;

    // Opened each time, so that the log can be rotated.
    int fd = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        syslog(LOG_DAEMON | LOG_WARNING, "%s", text);
        return;
    }
    int64_t now_ms = wall_ms();
    time_t now = now_ms / SECOND_MS;
    strftime(stamp, sizeof stamp, "%FT%T", localtime_r(&now, &(struct tm){0}));
    dprintf(fd, "[%s.%03d] jobeff-collector: %s\n", stamp, (int)(now_ms % SECOND_MS), text);
    close(fd);
}
