// SPDX-License-Identifier: GPL-2.0-or-later
// slurmctld dies at start on a plugin that was built for another patch release. So this plugin
// takes on the version of whichever Slurm loads it, and does the check itself.
#pragma once

#include "common/util/failure.h"

// Fails, saying what to do, unless the running Slurm is the one that the plugin was built for.
// Slurm's private structures may then be laid out differently, and must not be read.
int release_check(struct failure *failure);
