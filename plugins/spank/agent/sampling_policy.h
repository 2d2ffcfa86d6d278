// SPDX-License-Identifier: GPL-2.0-or-later
// Whether the site wants a job sampled. A job's first step on a node settles that for the rest, so
// that a change of the settings never leaves a job half measured.
#pragma once

#include "plugins/spank/step.h"

// `partition` is the job's, or NULL for the extern step, which Slurm does not tell.
bool sampling_policy_allows(const struct step *step, const char *partition);

// For the epilog: what was not measured and why, or NULL if the job was sampled.
const char *sampling_policy_refusal(const struct step *job, const char *partition);
