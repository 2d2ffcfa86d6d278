// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm refuses a jobcomp plugin of another patch release, and slurmctld then dies. This plugin
// does not depend on the release, so it takes the number of whichever loads it.
#pragma once

#include <stdint.h>

uint32_t running_release(void);
