// SPDX-License-Identifier: GPL-2.0-or-later
// In sbatch, salloc and srun: notes the request as it was typed, in the variables of
// common/config/slurm_options.h. Slurm keeps it only as its defaults and limits have changed it.
#pragma once

// Call it once the options are parsed. It also sees to the hints of hint.h. It does nothing in any
// other program.
void submission_note(void);
