// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/text.h"

#include <stdlib.h>
#include <string.h>

#include "common/analysis/text/gauges.h"

static const struct {
    const char *prefix; // of the first line
    bool is_folded;
    int indent; // of later lines
} plain_styles[] = {
    [TEXT_HEADING] = {"", true, 0},
    [TEXT_PARAGRAPH] = {"", true, 0},
    [TEXT_OMISSION] = {"", true, 2},
    [TEXT_REQUEST] = {"", true, 4},
    [TEXT_GAUGE] = {"", true, GAUGE_LABEL_COLUMNS + GAUGE_PERCENT_COLUMNS + 1},
    [TEXT_NOTE] = {"* ", true, 2},
    [TEXT_LINE] = {"", false, 0},
    [TEXT_OPTIONS] = {"    ", false, 0},
    [TEXT_GAP] = {"", false, 0},
};

// How much of the text goes on a line with that much room. A longer word is not broken.
static size_t fitting_length(const char *text, size_t room)
{
    if (strlen(text) <= room)
        return strlen(text);
    const char *space = memrchr(text, ' ', room + 1);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

static void write_plain(struct text_writer *writer, enum text_kind kind, const char *text)
{
    const char *prefix = plain_styles[kind].prefix;
    int margin = (int)strlen(prefix);

    do {
        size_t length = plain_styles[kind].is_folded
                            ? fitting_length(text, (size_t)(writer->columns - margin))
                            : strlen(text);
        fprintf(writer->stream, "%-*s%.*s\n", margin, prefix, (int)length, text);
        text += length + strspn(text + length, " ");
        prefix = "";
        margin = MIN(plain_styles[kind].indent, writer->columns / 2);
    } while (*text);
}

struct text_writer plain_text_writer(FILE *stream)
{
    return (struct text_writer){write_plain, stream, TEXT_COLUMNS};
}

void text_vwrite(struct text_writer *writer, enum text_kind kind, const char *format,
                 va_list arguments)
{
    char *text;

    if (vasprintf(&text, format, arguments) < 0)
        return;
    writer->write(writer, kind, text);
    free(text);
}

void text_write(struct text_writer *writer, enum text_kind kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vwrite(writer, kind, format, arguments);
    va_end(arguments);
}

void text_gap(struct text_writer *writer)
{
    writer->write(writer, TEXT_GAP, "");
}
