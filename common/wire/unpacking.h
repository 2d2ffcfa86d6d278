// SPDX-License-Identifier: GPL-2.0-or-later
// Has jobeff-unpacker make a Record of a Snapshot. That program is started when first needed, and
// ends with this one. Only one thread may call this.
#pragma once

#include "common/util/arena.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

// A job of 10,000 nodes takes about 1 MiB.
#define SNAPSHOT_MAX_BYTES (64 * MIB)

// Returns -1 if no snapshot can be unpacked for now, and 1 if this one took too long. Otherwise
// *record is NULL if this one never can.
int snapshot_unpack(struct arena *arena, const Snapshot *snapshot, Record **record,
                    struct failure *failure);

// Whether the program starts and finds its Slurm.
int unpacker_check(struct failure *failure);
