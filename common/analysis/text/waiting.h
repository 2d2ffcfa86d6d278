// SPDX-License-Identifier: GPL-2.0-or-later
// What stands beside the CPU figure of a job that spent much of that time waiting.
#pragma once

#include "common/analysis/summary/format.h"
#include "common/analysis/text/text.h"

// Such as "in MPI, from 54 samples".
struct text waiting_detail(const struct summary *summary);

// Each rank's share, or the two extremes if there are many. Nothing unless waiting is large.
void text_rank_waiting(struct text_writer *out, const struct summary *summary);
