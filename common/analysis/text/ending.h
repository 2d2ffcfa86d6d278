// SPDX-License-Identifier: GPL-2.0-or-later
// How a run ended, in plain words.
#pragma once

#include <stdio.h>

#include "common/analysis/summary/summary.h"

// "Job 7 (align) finished (exit code 0) after 01:12:40 on n1."
void text_headline(FILE *out, const struct summary *summary, bool utf8);

// Kills for lack of memory that the headline does not tell.
void text_oom_kills(FILE *out, const struct summary *summary);
