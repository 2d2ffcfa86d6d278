// SPDX-License-Identifier: GPL-2.0-or-later
// A stand-in for Slurm's record, from a step's environment. A user can forge much of that, so it
// never decides whose job it is or who may see it, and Slurm's record replaces it.
#pragma once

#include "common/wire/messages.pb-c.h"
#include "plugins/spank/agent/step_info.h"

// NULL when memory runs out.
Record *environment_record_read(struct arena *arena, const struct step_info *step);
