// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's ids for the steps that have no number.
#pragma once

#include "common/util/base.h"

#define STEP_BATCH 0xfffffffbU
#define STEP_EXTERN 0xfffffffcU
#define STEP_INTERACTIVE 0xfffffffaU
#define NO_ARRAY_TASK 0xfffffffeU // also what %a becomes in a job that is no array

// "batch", "extern" or "interactive"; NULL for a step that goes by its number.
const char *step_label(uint32_t step_id);
