// SPDX-License-Identifier: GPL-2.0-or-later
// Draws one series in the terminal.
#pragma once

#include "common/analysis/summary/format.h"

#define CHART_COLUMNS_MAX 200

struct chart {
    const char *title;
    const double *values; // one for each column; NAN where there is no reading
    int columns;
    double limit;    // NAN for none
    double from, to; // seconds from the job's start
    struct text (*format)(double value);
};

// How many columns the terminal leaves for the values.
int chart_columns(void);

void chart_draw(const struct chart *chart);
