// SPDX-License-Identifier: GPL-2.0-or-later
// How often the nodes deliver, and what counts as now.
#pragma once

#include "common/util/base.h"

// The time between a running job's deliveries. A busy collector asks for more than the least.
#define DELIVERY_MIN_MS (30 * SECOND_MS)
#define DELIVERY_MAX_MS (5 * MINUTE_MS)

// A job's series have their narrowest buckets for at least this long.
#define FULL_DETAIL_MS (15 * MINUTE_MS)

// The most time between two scans of a step's processes, unless the interval is longer.
#define SCAN_GAP_MAX_MS MINUTE_MS

// A running job's recent figures are averages over this long, or over the time between two
// readings.
#define RECENT_MS (2 * MINUTE_MS)
