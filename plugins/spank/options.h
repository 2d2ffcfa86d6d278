// SPDX-License-Identifier: GPL-2.0-or-later
// The options that jobeff adds to sbatch, salloc and srun.
#pragma once

#include <slurm/spank.h>

enum job_option { OPTION_INTERVAL, OPTION_SUMMARY, OPTION_COUNT };

void options_register(spank_t spank);

// As the user typed it, or NULL.
const char *options_chosen(enum job_option option);
