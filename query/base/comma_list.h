// SPDX-License-Identifier: GPL-2.0-or-later
// Options whose value is a list.
#pragma once

#include "common/util/arena.h"

// Splits at commas, and drops empty items. The result ends with NULL. A list with no items at all
// is a usage error, and exits.
char **split_list(struct arena *arena, const char *list);
