// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "plugins/spank/step.h"

// Sends the last of the job's ledger, and a closing. Only that tells a node where no step ran from
// one that was not heard from. `job` needs only its GPUs and what step_identify fills in, and must
// be static.
void epilog_run(struct step *job);
