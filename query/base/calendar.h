// SPDX-License-Identifier: GPL-2.0-or-later
// Hours, days, weeks and months in the user's time zone. A week begins on Monday.
#pragma once

#include "common/analysis/summary/format.h"

enum calendar_unit { NO_UNIT, HOURS, DAYS, WEEKS, MONTHS };

// The start of the one that is `count` after that which holds the moment. `count` may be negative.
int64_t calendar_start(enum calendar_unit unit, int64_t time, int count);

// Gives the query those that cover its filter's time, cut to that. If they are too many, it exits
// with a usage error.
void calendar_add_periods(struct arena *arena, enum calendar_unit unit, Query *query);
