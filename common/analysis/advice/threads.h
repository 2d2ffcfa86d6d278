// SPDX-License-Identifier: GPL-2.0-or-later
// The rules on how many threads a program starts, and the lines of a script that set that.
#pragma once

#include "common/analysis/advice/evidence.h"

// Sets a line such as "export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK" for each variable that should
// change. Returns how many; none if the program is not known to heed any.
size_t thread_lines(const struct evidence *evidence, struct text lines[THREAD_VARIABLE_COUNT]);
