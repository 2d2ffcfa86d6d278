// SPDX-License-Identifier: GPL-2.0-or-later
// Asks squeue about a job that the store does not have, as it is pending or has only just started.
#pragma once

#include "common/analysis/summary/summary.h"

// Returns a summary with the job's ids, owner, state, size and elapsed time, and nothing measured.
// NULL if squeue does not list the job within a few seconds, or if the caller is neither its owner
// nor root.
struct summary *queue_find(struct arena *arena, const JobId *id);
