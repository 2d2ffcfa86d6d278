// SPDX-License-Identifier: GPL-2.0-or-later
// Copies a job out of slurmctld without knowing its structure, which changes even between patch
// releases: Slurm's own code packs it, and jobeff follows none of its pointers.
#pragma once

#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

// Fails if the running Slurm is not one whose calls are known. The others may then not be called.
int snapshot_prepare(struct failure *failure);

// What it takes must be given to snapshot_free before the hook returns.
int snapshot_take(void *job, Snapshot *snapshot, struct failure *failure);
void snapshot_free(Snapshot *snapshot);
