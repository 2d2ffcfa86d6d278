// SPDX-License-Identifier: GPL-2.0-or-later
// Dates and times in the user's time zone.
#pragma once

#include <time.h>

#include "common/analysis/summary/format.h"

// Format a Unix time as 2026-03-01T14:30:00+01:00 and as 2026-03-01 14:30:00. NAN gives a dash.
struct text format_iso_time(double time);
struct text format_local_time(double time);

// Parses the forms that sacct's -S and -E take. Returns -1 for anything else.
int parse_date(const char *text, time_t now, time_t *time);
