// SPDX-License-Identifier: GPL-2.0-or-later
// Advice as text.
#pragma once

#include "common/analysis/advice/advice.h"
#include "common/analysis/text/text.h"

// Writes a gap, the notes and the options to change, or nothing if there is no advice.
// `has_history` says that the site has a collector, so the text may point to jobeff-query.
void text_advice(struct text_writer *out, const struct summary *summary,
                 const struct advice *advice, bool has_history);

// Writes "OLD  ->  NEW" for each option that changes.
void text_changes(struct text_writer *out, const struct changes *changes);

// What to check before making the changes.
void text_cautions(struct text_writer *out, const struct changes *changes);

// What the changes save on a run of that length, in core-hours, GPU-hours and GiB-hours. Nothing if
// they save none of those.
void text_saving(struct text_writer *out, const struct changes *changes, double seconds);
