// SPDX-License-Identifier: GPL-2.0-or-later
// The headings of pages, for readers who know neither sacct nor jobeff.
#pragma once

#include "common/config/rule_limits.h"
#include "query/source/columns.h"

// NULL if the column's own name is plain enough.
const char *title_of(const struct column *column);

// Gives each column its title, and returns them.
struct columns with_titles(struct columns columns);

// Adds the title of a rule of advice to a list of them, which may be NULL.
const char *with_rule_title(struct arena *arena, const char *list, enum rule rule);
