// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/csv.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "query/base/dates.h"

static bool row_has_cells;

static void begin_cell(void)
{
    if (row_has_cells)
        putchar(',');
    row_has_cells = true;
}

void csv_text(const char *text)
{
    struct arena arena = {0};

    begin_cell();
    if (!text)
        return;
    const char *safe = format_printable(&arena, text, true, SIZE_MAX);
    // Some spreadsheets split at semicolons.
    bool is_quoted = strpbrk(safe, "\",;") || *safe == ' ';
    char first = safe[strspn(safe, " ")];

    fputs(is_quoted ? "\"" : "", stdout);
    fputs(first && strchr("=+-@", first) ? "'" : "", stdout);
    for (; *safe; safe++) {
        if (*safe == '"')
            putchar('"');
        putchar(*safe);
    }
    fputs(is_quoted ? "\"" : "", stdout);
    arena_free(&arena);
}

void csv_field(const struct field *field)
{
    if (field->text || !isfinite(field->number)) {
        csv_text(field->text);
        return;
    }
    begin_cell();
    if (field->type == FIELD_TIME)
        fputs(format_iso_time(field->number).chars, stdout);
    else
        printf(field->type == FIELD_REAL ? "%.12g" : "%.0f", field->number);
}

void csv_end_row(void)
{
    putchar('\n');
    row_has_cells = false;
}
