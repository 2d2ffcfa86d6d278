// SPDX-License-Identifier: GPL-2.0-or-later
// What standard output can show.
#pragma once

#include "common/analysis/summary/format.h"

struct terminal {
    bool is_terminal, utf8, colour;
    bool is_console; // its font has few of Unicode's shapes
    bool has_width;  // or else `columns` is only the usual
    int columns, rows;
};

enum colour { PLAIN, DIM, RED, CYAN };

extern struct terminal terminal;

// Sets the locale's character set, and fills in `terminal`. Call it before any output.
void terminal_open(void);

// Reads the window's size again.
void terminal_measure(void);

// The escape sequence, or nothing where there is no colour.
const char *terminal_colour(enum colour colour);

#define CELL_CHARACTERS 24

// format_printable for this terminal's character set. NULL gives a dash.
const char *printable(struct arena *arena, const char *text, size_t most);
