// SPDX-License-Identifier: GPL-2.0-or-later
// Each round runs the view in a child, so that a round which fails, as when the collector
// restarts, is only a message on the screen.
#include "query/cli/watch.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "query/base/dates.h"
#include "query/cli/dispatch.h"
#include "query/output/backlog.h"
#include "query/output/terminal.h"
#include "query/views/views.h"

#define ENTER_SCREEN "\x1b[?1049h\x1b[?7l"
#define LEAVE_SCREEN "\x1b[?7h\x1b[?1049l"
#define HOME "\x1b[H"
#define CLEAR_LINE "\x1b[K"
#define CLEAR_REST "\x1b[J"

enum { SIGNALS, KEYS, VIEW, EVENT_COUNT };

struct watching {
    const struct source *source;
    struct pollfd events[EVENT_COUNT];
    struct buffer screen;
    bool is_quitting;
};

// Returns false once the view has ended or the deadline has passed.
static bool take_event(struct watching *watching, int64_t deadline)
{
    struct pollfd *events = watching->events;
    char bytes[PIPE_BUF] = "";
    ssize_t size = 1;

    if (poll(events, EVENT_COUNT, ms_until(deadline)) == 0)
        return false;
    if (events[KEYS].revents && read(events[KEYS].fd, bytes, 1) < 1)
        events[KEYS].fd = -1;
    watching->is_quitting |= events[SIGNALS].revents || bytes[0] == 'q';
    if (events[VIEW].revents && (size = read(events[VIEW].fd, bytes, sizeof bytes)) > 0)
        must_succeed(buffer_append(&watching->screen, bytes, (size_t)size));
    return size > 0 && !watching->is_quitting;
}

static int run_view(struct watching *watching)
{
    int ends[2], status = 0;
    pid_t child;

    if (fflush(stdout) != 0 || pipe(ends) < 0 || (child = fork()) < 0)
        return EXIT_USAGE;
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        status = dispatch(watching->source);
        _exit(backlog_finish() < 0 ? EXIT_UNREACHABLE : status);
    }
    close(ends[1]);
    watching->screen.size = 0;
    watching->events[VIEW].fd = ends[0];
    while (take_event(watching, INT64_MAX))
        continue;
    if (watching->is_quitting)
        kill(child, SIGKILL);
    close(ends[0]);
    watching->events[VIEW].fd = -1;
    waitpid(child, &status, 0);
    *(char *)must(buffer_extend(&watching->screen, 1)) = '\0';
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_UNREACHABLE;
}

static void paint(const struct watching *watching)
{
    const char *line = (const char *)watching->screen.bytes;

    if (!terminal.is_terminal) {
        printf("%s\n", line);
        fflush(stdout);
        return;
    }
    terminal_measure();
    printf(HOME "%s%s, every %.0f s; q leaves%s" CLEAR_LINE, terminal_colour(DIM),
           format_local_time((double)wall_ms() / 1000).chars,
           (double)watching->source->options->watch_ms / 1000, terminal_colour(PLAIN));
    for (int row = 1; row < terminal.rows && *line; row++) {
        int length = (int)strcspn(line, "\n");
        printf("\n" CLEAR_LINE "%.*s", length, line);
        line += length + (line[length] == '\n');
    }
    fputs(CLEAR_REST, stdout);
    fflush(stdout);
}

static int repeat(struct watching *watching)
{
    int status;

    while ((status = run_view(watching)) != EXIT_JOB_ENDED && status != EXIT_USAGE &&
           !watching->is_quitting) {
        int64_t next_ms = monotonic_ms() + watching->source->options->watch_ms;
        paint(watching);
        while (take_event(watching, next_ms))
            continue;
        if (watching->is_quitting)
            break;
    }
    return status == EXIT_USAGE ? status : EXIT_FOUND;
}

int watch(const struct source *source)
{
    struct termios usual, raw;
    bool takes_keys = terminal.is_terminal && tcgetattr(STDIN_FILENO, &usual) == 0;
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    struct watching watching = {
        source, .events = {[SIGNALS] = {signalfd(-1, &endings, SFD_CLOEXEC), POLLIN, 0},
                           [KEYS] = {takes_keys ? STDIN_FILENO : -1, POLLIN, 0},
                           [VIEW] = {-1, POLLIN, 0}}};
    if (watching.events[SIGNALS].fd < 0)
        err(EXIT_UNREACHABLE, "cannot watch");
    if (takes_keys) {
        raw = usual;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        raw.c_cc[VMIN] = 1;
        raw.c_cc[VSUSP] = _POSIX_VDISABLE; // it would leave the shell on this screen
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    fputs(terminal.is_terminal ? ENTER_SCREEN : "", stdout);

    int status = repeat(&watching);
    fputs(terminal.is_terminal ? LEAVE_SCREEN : "", stdout);
    if (takes_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    if (!watching.is_quitting && watching.screen.bytes)
        fputs((const char *)watching.screen.bytes, status == EXIT_USAGE ? stderr : stdout);
    buffer_free(&watching.screen);
    return status;
}
