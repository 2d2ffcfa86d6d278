// SPDX-License-Identifier: GPL-2.0-or-later
// A run's main efficiencies, which are shown as bars in text and as dials in a page.
#pragma once

#include "common/analysis/summary/format.h"
#include "common/analysis/text/text.h"

#define GAUGES_MAX 8
#define GAUGE_LABEL_COLUMNS 18
#define GAUGE_PERCENT_COLUMNS 5

struct gauge {
    const char *label;
    double fraction;    // NAN if unknown
    struct text detail; // such as "1.7 of 8 cores"
};

// Fills in the gauges that apply to the run, and returns their number.
size_t summary_gauges(const struct summary *summary, struct gauge gauges[GAUGES_MAX]);

// Writes a line with a bar for each.
void text_gauges(struct text_writer *out, const struct gauge *gauges, size_t count);
