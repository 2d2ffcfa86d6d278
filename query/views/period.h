// SPDX-License-Identifier: GPL-2.0-or-later
// The period that a page covers, as a sentence.
#pragma once

#include "query/output/output.h"
#include "query/source/options.h"

void show_period(struct output *out, const Filter *filter);
