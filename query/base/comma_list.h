// SPDX-License-Identifier: GPL-2.0-or-later
// Options whose value is a list.
#pragma once

#include "common/util/arena.h"

// Splits at commas, and drops empty items. The result ends with NULL. A list with no items at all
// is a usage error, and exits.
char **split_list(struct arena *arena, const char *list);

// A copy of that many bytes, without the spaces at their ends.
char *trimmed(struct arena *arena, const char *text, size_t length);

// Whether that is one of the list's items.
bool list_has(const char *list, const char *item);
