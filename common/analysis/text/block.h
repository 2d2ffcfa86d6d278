// SPDX-License-Identifier: GPL-2.0-or-later
// The block at the end of a job's output: the summary and its advice, in ASCII between marker
// lines.
#pragma once

#include <stdio.h>

#include "common/analysis/summary/summary.h"
#include "common/config/settings.h"

// `missing_reason` says why the other nodes' readings could not be fetched, or is NULL.
void text_block(FILE *out, const struct summary *summary, const char *missing_reason,
                const struct settings *settings);
