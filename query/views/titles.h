// SPDX-License-Identifier: GPL-2.0-or-later
// The headings of pages, for readers who know neither sacct nor jobeff.
#pragma once

#include "query/source/columns.h"

// NULL if the column's own name is plain enough.
const char *title_of(const struct column *column);

// Gives each column its title, and returns them.
struct columns with_titles(struct columns columns);
