// SPDX-License-Identifier: GPL-2.0-or-later
// The few shares that sum a run up.
#pragma once

#include "common/analysis/summary/format.h"

#define GAUGES_MAX 5

struct gauge {
    const char *label;
    double fraction;    // NAN if unknown
    struct text detail; // such as "1.7 of 8 cores"
};

// Returns how many apply to the run.
size_t summary_gauges(const struct summary *summary, struct gauge gauges[GAUGES_MAX]);
