// SPDX-License-Identifier: GPL-2.0-or-later
// A stand-in for Slurm's record, from a step's environment. A user can forge much of that, so a
// claim never decides whose job it is or who may see it, and the record replaces it.
#pragma once

#include "plugins/spank/step.h"

// -1 unless the variable holds a number.
int64_t env_number(spank_t spank, const char *name);

// In the step's arena. NULL when memory runs out.
Record *environment_record_read(spank_t spank, struct step *step);
