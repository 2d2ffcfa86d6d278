// SPDX-License-Identifier: GPL-2.0-or-later
// What totals are by.
#pragma once

#include "query/source/options.h"

// Sets the options' `totals_by` and `step` from keys such as "account,month", or exits with a usage
// error.
void keys_read(struct options *options, const char *keys);
