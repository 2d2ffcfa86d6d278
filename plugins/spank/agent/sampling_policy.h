// SPDX-License-Identifier: GPL-2.0-or-later
// Whether the site wants a job sampled. A job's first step on a node decides that for the rest, so
// that a change of the settings never leaves a job half measured.
#pragma once

#include "common/config/settings.h"
#include "plugins/spank/ledger/folder.h"

// `partition` is the job's, or NULL for the extern step, which Slurm does not tell.
bool sampling_policy_allows(const struct settings *settings, const struct job_files *job,
                            const char *partition);

// For an ended job: what was not measured and why, or NULL if it was sampled.
const char *sampling_policy_refusal(const struct settings *settings, const struct job_files *job,
                                    const char *partition);

// Where only some partitions are sampled, an extern step's readings are wanted only once another
// step has joined it.
bool sampling_policy_wants(const struct settings *settings, const struct ledger *ledger);
