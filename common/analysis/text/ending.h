// SPDX-License-Identifier: GPL-2.0-or-later
// How a run ended, in plain words.
#pragma once

#include "common/analysis/summary/format.h"
#include "common/analysis/text/text.h"

// "Job 7 (align) finished (exit code 0) after 01:12:40 on n1." It is ASCII unless `utf8`.
// NULL when memory runs out.
const char *summary_headline(struct arena *arena, const struct summary *summary, bool utf8);

// Why it did not succeed, in a few words that many runs can share. Empty if it did, or still may.
struct text summary_cause(const struct summary *summary);

// What the headline leaves out: OOM kills and their victim, the step that failed first, and what an
// illegal instruction suggests.
void text_causes(struct text_writer *out, const struct summary *summary);
