// SPDX-License-Identifier: GPL-2.0-or-later
// The values of sbatch's options, in the ways that people spell them.
#pragma once

#include "common/analysis/summary/format.h"
#include "common/config/slurm_options.h"

// MiB for memory, seconds for a time, and else the number that it ends with. NAN if there is none.
double value_number(enum slurm_option option, const char *value);

bool values_agree(enum slurm_option option, const char *a, const char *b);

// The value, in the manner of another: 250MB for 4GB, or 10 for the 60 minutes of a time.
struct text respell(enum slurm_option option, const char *value, const char *model);
