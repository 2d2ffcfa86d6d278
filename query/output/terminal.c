// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/analysis/text/text.h"
#include "common/util/parse.h"

#define DEFAULT_ROWS 24

struct terminal terminal;

void terminal_measure(void)
{
    struct winsize size = {0};
    uint32_t columns = 0;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 && getenv("COLUMNS"))
        parse_uint32(getenv("COLUMNS"), &columns);
    terminal.columns = size.ws_col ? size.ws_col
                       : columns   ? (int)MIN(columns, UINT16_MAX)
                                   : TEXT_COLUMNS;
    terminal.has_width = size.ws_col || columns;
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
