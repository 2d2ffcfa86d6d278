// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/backlog.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "query/base/temporary.h"

// The collector waits ten seconds for each frame to be taken.
#define PATIENCE_MS (3 * SECOND_MS)

// Once writes have waited for PATIENCE_MS in all, the rest of the output waits in a file.
static struct {
    int64_t waited_ms;
    FILE *rest;
} backlog;

static ssize_t write_or_put_aside(void *unused, const char *bytes, size_t size)
{
    struct pollfd reader = {STDOUT_FILENO, POLLOUT, 0};
    size_t done = 0;

    (void)unused;
    while (done < size && !backlog.rest) {
        int64_t start_ms = monotonic_ms();
        int ready = poll(&reader, 1, (int)MAX(PATIENCE_MS - backlog.waited_ms, 0));
        backlog.waited_ms += monotonic_ms() - start_ms;
        if (ready == 0 && (backlog.rest = temporary_file()))
            break;
        ssize_t written = write(STDOUT_FILENO, bytes + done, MIN(size - done, PIPE_BUF));
        if (written < 0)
            return 0;
        done += (size_t)written;
    }
    return (ssize_t)(done < size ? done + fwrite(bytes + done, 1, size - done, backlog.rest)
                                 : done);
}

int backlog_finish(void)
{
    char bytes[PIPE_BUF];

    if (fflush(stdout) != 0 || ferror(stdout) ||
        (backlog.rest && fseek(backlog.rest, 0, SEEK_SET) < 0))
        return -1;
    for (size_t size; backlog.rest && (size = fread(bytes, 1, sizeof bytes, backlog.rest)) > 0;)
        if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
            return -1;
    return 0;
}

void backlog_begin(void)
{
    FILE *impatient = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_or_put_aside});

    if (impatient)
        stdout = impatient;
    if (isatty(STDOUT_FILENO))
        setlinebuf(stdout);
}
