// SPDX-License-Identifier: GPL-2.0-or-later
// What standard output can show.
#pragma once

#include "common/analysis/summary/format.h"

struct terminal {
    bool is_terminal, utf8, colour;
    bool is_console; // its font has few of Unicode's shapes
    int columns, rows;
};

enum colour { PLAIN, DIM, RED, CYAN };

extern struct terminal terminal;

void terminal_open(void);

void terminal_measure(void);

// The escape sequence, or nothing where there is no colour.
const char *terminal_colour(enum colour colour);

#define CELL_CHARACTERS 24

// A user's text, made harmless, with `most` characters at most.
const char *printable(struct arena *arena, const char *text, size_t most);
