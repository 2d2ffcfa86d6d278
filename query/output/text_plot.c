// SPDX-License-Identifier: GPL-2.0-or-later
// Draws one series with characters.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "query/output/ops.h"
#include "query/output/terminal.h"

#define ROWS 6
#define LABEL_COLUMNS 10
#define COLUMNS_MIN 24
#define LIMIT_LABEL " limit"

struct glyphs {
    const char *levels[9]; // a cell that is filled by that many eighths
    const char *limit, *edge, *corner, *axis;
};

static const struct glyphs ascii = {
    {" ", "_", "_", ".", ".", "o", "o", "#", "#"}, "-", "|", "+", "-"};
static const struct glyphs blocks = {
    {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, "╌", "│", "└", "─"};

int output_plot_columns(void)
{
    int spare = terminal.columns - LABEL_COLUMNS - (int)strlen(" |" LIMIT_LABEL);
    return MIN(MAX(spare, COLUMNS_MIN), PLOT_COLUMNS_MAX);
}

static void draw_row(const struct plot *plot, const struct glyphs *glyphs, double top, int row)
{
    bool has_limit = row == (int)fmax(ceil(plot->limit / top * ROWS - 0.5), 1) && plot->limit > 0;
    double label = has_limit                        ? plot->limit
                   : row == ROWS || row == ROWS / 2 ? top * row / ROWS
                                                    : NAN;
    enum colour colour = PLAIN;
    int blanks = 0;

    printf("%*s %s", LABEL_COLUMNS, isnan(label) ? "" : plot->format(label).chars, glyphs->edge);
    for (int column = 0; column < plot->columns; column++) {
        double value = plot->values[column];
        int eighths = (int)fmin(fmax(round((value / top * ROWS - (row - 1)) * 8), 0), 8);
        // Every reading leaves a mark in the lowest row, so only a missing one is blank.
        if (row == 1 && eighths == 0 && !isnan(value))
            eighths = 1;
        enum colour wanted = eighths == 0 ? RED : value < top / ROWS / 16 ? DIM : CYAN;
        if (eighths == 0 && !has_limit) {
            blanks++;
            continue;
        }
        printf("%*s%s%s%s", blanks, "", wanted != colour ? terminal_colour(PLAIN) : "",
               wanted != colour ? terminal_colour(wanted) : "",
               eighths > 0 ? glyphs->levels[eighths] : glyphs->limit);
        colour = wanted;
        blanks = 0;
    }
    printf("%s%s\n", colour != PLAIN ? terminal_colour(PLAIN) : "", has_limit ? LIMIT_LABEL : "");
}

static void draw_axis(const struct plot *plot, const struct glyphs *glyphs)
{
    struct text from = format_duration(plot->from), to = format_duration(plot->to);
    struct text middle = plot->columns >= 2 * COLUMNS_MIN
                             ? format_duration((plot->from + plot->to) / 2)
                             : (struct text){""};
    int half = (plot->columns + (int)strlen(middle.chars)) / 2;

    printf("%*s %s", LABEL_COLUMNS, "0", glyphs->corner);
    for (int column = 0; column < plot->columns; column++)
        fputs(glyphs->axis, stdout);
    printf("\n%*s  %s%*s%*s\n", LABEL_COLUMNS, "", from.chars, half - (int)strlen(from.chars),
           middle.chars, plot->columns - half, to.chars);
}

static void draw_mark(const struct plot *plot)
{
    double share = (plot->mark - plot->from) / (plot->to - plot->from);

    if (!(share >= 0 && share < 1))
        return;
    int column = LABEL_COLUMNS + (int)strlen(" |^") + (int)(share * plot->columns);
    printf("%s%*s%s%s\n", terminal_colour(RED), column,
           share < 0.5 ? "^" : format_text("%s ^", plot->mark_label).chars,
           share < 0.5 ? format_text(" %s", plot->mark_label).chars : "", terminal_colour(PLAIN));
}

void text_plot(const struct plot *plot)
{
    const struct glyphs *glyphs = terminal.utf8 && !terminal.is_console ? &blocks : &ascii;
    double most = NAN;

    for (int column = 0; column < plot->columns; column++)
        most = fmax(most, plot->values[column]);
    printf("\n%s%s\n", plot->title, isnan(most) ? ": no readings" : "");
    if (isnan(most))
        return;
    double top = fmax(most, plot->limit) > 0 ? fmax(most, plot->limit) : 1;
    for (int row = ROWS; row > 0; row--)
        draw_row(plot, glyphs, top, row);
    draw_axis(plot, glyphs);
    draw_mark(plot);
}
