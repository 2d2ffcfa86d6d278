// SPDX-License-Identifier: GPL-2.0-or-later
// Copies a job out of slurmctld without knowing its structure, which changes even between patch
// releases: Slurm's own code packs it, and jobeff follows none of its pointers.
#pragma once

#include "common/wire/spool.h"

// Fails if the running Slurm is not one whose calls are known. The other may then not be called.
int snapshot_prepare(struct failure *failure);

// Returns as spool_put does.
int snapshot_spool(void *job, const struct spool *spool, struct failure *failure);
