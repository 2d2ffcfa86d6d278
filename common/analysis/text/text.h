// SPDX-License-Identifier: GPL-2.0-or-later
// Where sentences go. Each is written with its kind, and the writer decides how that looks: as
// plain text here, or as HTML in jobeff-query.
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "common/util/base.h"

#define TEXT_COLUMNS 80

// The comments say how each kind looks as plain text.
enum text_kind {
    TEXT_HEADING,   // folded
    TEXT_PARAGRAPH, // the same
    TEXT_OMISSION,  // folded, with later lines indented
    TEXT_REQUEST,   // folded, with later lines indented as far as TEXT_OPTIONS
    TEXT_GAUGE,     // folded, with later lines starting under the bar
    TEXT_NOTE,      // folded, after a star
    TEXT_LINE,      // never folded, so that a path or a command can be copied
    TEXT_OPTIONS,   // indented, and never folded
    TEXT_GAP,       // an empty line
};

struct text_writer {
    // The text has no newline, and users' text in it has been through format_printable.
    void (*write)(struct text_writer *writer, enum text_kind kind, const char *text);
    FILE *stream;
    int columns; // at which plain text is folded: TEXT_COLUMNS, unless the caller lowers it
};

struct text_writer plain_text_writer(FILE *stream);

// These write nothing if memory runs out.
void text_write(struct text_writer *writer, enum text_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
void text_vwrite(struct text_writer *writer, enum text_kind kind, const char *format,
                 va_list arguments);

void text_gap(struct text_writer *writer);
