// SPDX-License-Identifier: GPL-2.0-or-later
// What overrides jobeff.yaml: the plugstack.conf line, then JOBEFF_SUMMARY, then the job's options.
#pragma once

#include <slurm/spank.h>

#include "common/config/settings.h"

// Adds --jobeff-interval and --jobeff-summary to sbatch, salloc and srun.
void options_register(spank_t spank);

// The site's settings. The arguments are those of the plugstack.conf line.
void options_load_settings(struct settings *settings, int argc, char **argv, complain_fn *complain);

// Applies the job's own choices, in slurmstepd.
void options_apply(spank_t spank, struct settings *settings);
