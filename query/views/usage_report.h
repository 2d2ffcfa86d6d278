// SPDX-License-Identifier: GPL-2.0-or-later
// What makes a page of totals a report that can be sent on. The filter must have its period.
#pragma once

#include "query/output/output.h"
#include "query/source/source.h"

// Before the table: the change from the period before, and the trend. Returns false, and shows
// nothing, if no job ran.
bool usage_report_begin(const struct source *source, struct output *out, const Filter *filter);

// After it: the worst jobs.
void usage_report_end(const struct source *source, struct output *out, const Filter *filter);
