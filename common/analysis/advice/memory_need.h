// SPDX-License-Identifier: GPL-2.0-or-later
// How much memory a node's readings show that the job needs.
#pragma once

#include "common/analysis/summary/summary.h"

#define MEMORY_MARGIN 1.2

// The peak, or what was sampled where the peak is only a bound.
double node_sure_peak(const struct summary *summary, const struct node_summary *node);

// What the peak leaves out, but a request must have room for: files that were mapped or reread, and
// memory that is named as not measured.
double node_memory_beside_peak(const struct node_summary *node);

// The memory to request for the node, with a margin. It is below the allocation only if the bound
// on the peak is too.
double node_safe_memory(const struct summary *summary, const struct node_summary *node);
