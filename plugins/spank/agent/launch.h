// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the struct launch of a batch task. The message stays in its socket, which slurmstepd holds,
// until the summary is written. So it outlasts the agent.
#pragma once

#include "plugins/spank/agent/ledgers.h"
#include "plugins/spank/agent/step_info.h"

// Adds the task's time limit, restart count and paths to the ledger's record. Returns false if the
// task has yet to send them.
bool launch_note(int socket, const struct step_info *step, enum summary_place place,
                 const struct ledger_file *file);

// Takes the message. Returns the open file that gets the summary, or -1.
int launch_take_output(int socket, enum summary_place place);
