// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/parse.h"
#include "common/report/text.h"

#define DEFAULT_ROWS 24

// The collector waits ten seconds for each frame to be taken.
#define PATIENCE_MS (3 * SECOND_MS)

struct terminal terminal;

// Once the reader has used up the patience, the rest of the output waits in a file.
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
        if (ready == 0 && (backlog.rest = tmpfile()))
            break;
        ssize_t written = write(STDOUT_FILENO, bytes + done, MIN(size - done, PIPE_BUF));
        if (written < 0)
            return 0;
        done += (size_t)written;
    }
    return (ssize_t)(done < size ? done + fwrite(bytes + done, 1, size - done, backlog.rest)
                                 : done);
}

int terminal_close(void)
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

void terminal_measure(void)
{
    struct winsize size = {0};
    uint32_t columns = 0;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 && getenv("COLUMNS"))
        parse_uint32(getenv("COLUMNS"), &columns);
    terminal.columns = size.ws_col ? size.ws_col
                       : columns   ? (int)MIN(columns, UINT16_MAX)
                                   : TEXT_COLUMNS;
    terminal.rows = size.ws_row ? size.ws_row : DEFAULT_ROWS;
}

void terminal_open(void)
{
    const char *type = getenv("TERM"), *no_colour = getenv("NO_COLOR");

    setlocale(LC_CTYPE, "");
    terminal.is_terminal = isatty(STDOUT_FILENO) && type && *type && strcmp(type, "dumb") != 0;
    terminal.utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    terminal.colour =
        terminal.is_terminal && !(no_colour && *no_colour) && strncmp(type, "vt", 2) != 0;
    terminal.is_console = isatty(STDOUT_FILENO) &&
                          (!terminal.is_terminal || is_one_of(type, "linux vt100 vt102 vt220"));
    terminal_measure();
}

void terminal_stop_waiting(void)
{
    FILE *impatient = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_or_put_aside});

    if (impatient)
        stdout = impatient;
    if (isatty(STDOUT_FILENO))
        setlinebuf(stdout);
}

const char *terminal_colour(enum colour colour)
{
    static const char *const codes[] = {
        [PLAIN] = "\x1b[0m", [DIM] = "\x1b[2m", [RED] = "\x1b[31m", [CYAN] = "\x1b[36m"};
    return terminal.colour ? codes[colour] : "";
}

const char *printable(struct arena *arena, const char *text, size_t most)
{
    return format_printable(arena, text, terminal.utf8, most);
}
