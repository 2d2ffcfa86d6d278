// SPDX-License-Identifier: GPL-2.0-or-later
// Options that do not go together.
#pragma once

#include "query/source/options.h"

// Exits with a usage error if there are any. Call it after options_apply_defaults.
void options_refuse_conflicts(const struct options *options);
