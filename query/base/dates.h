// SPDX-License-Identifier: GPL-2.0-or-later
// Moments in the caller's time zone.
#pragma once

#include <time.h>

#include "common/analysis/summary/format.h"

// ISO 8601 with the offset, or as people read it.
struct text format_iso_time(double time);
struct text format_local_time(double time);

// In the forms that sacct's -S and -E take. Returns -1 for anything else.
int parse_date(const char *text, time_t now, time_t *time);
