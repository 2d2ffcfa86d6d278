// SPDX-License-Identifier: GPL-2.0-or-later
// Conditions as people type them: "CPUEff<20%,Elapsed>1h". A mistake is a usage error, and exits.
#pragma once

#include "query/source/options.h"

// Turns the options' `where` and `having` into conditions. In totals, a column that only they have
// chooses rows, and its condition moves to `having`.
void conditions_read(struct options *options);
