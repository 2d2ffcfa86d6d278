// SPDX-License-Identifier: GPL-2.0-or-later
// What totals add up, and the fields that follow from those sums.
#pragma once

#include "common/store/formulas.h"

// Aggregates over the parts of runs that totals.c selects, and counts as `runs`. The second are for
// those of nodes.
struct sum {
    const char *name, *value;
};
extern const struct sum total_sums[], node_sums[];

// Aggregates over those sums. All four end with one that has no name.
extern const struct formula total_formulas[], node_formulas[];

// How a run ended badly, in the parts' column `bad_end`.
#define FAILED "1"
#define TIMED_OUT "2"
#define OOM_KILLED "3"
