// SPDX-License-Identifier: GPL-2.0-or-later
// The block at the end of a job's output: the summary and its advice, in ASCII between marker
// lines.
#pragma once

#include <stdio.h>

#include "common/analysis/summary/summary.h"
#include "common/config/settings.h"

// `unheard` says why the other nodes could not be asked, or is NULL.
void text_block(FILE *out, const struct summary *summary, const char *unheard,
                const struct settings *settings);
