// SPDX-License-Identifier: GPL-2.0-or-later
// A stand-in for Slurm's record, from a step's environment. A user can forge much of that, so it
// never decides whose job it is or who may see it, and Slurm's record replaces it.
#pragma once

#include "common/wire/messages.pb-c.h"
#include "plugins/spank/agent/step_info.h"

// NULL when memory runs out.
Record *environment_record_read(struct arena *arena, const struct step_info *step);

// With --hint=nomultithread a job is shown one CPU for each core, although it holds them all. This
// makes the counts those that Slurm will record. It needs the record's limits.
void environment_record_count_threads(Record *record, const struct step_info *step);
