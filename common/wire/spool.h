// SPDX-License-Identifier: GPL-2.0-or-later
// Writes encoded Requests that wait to be stored, one in each file. Nodes spool while the collector
// is out of reach, and slurmctld spools every record.
#pragma once

#include <sys/types.h>

#include "common/util/buffer.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

#define SPOOL_ID_DIGITS 16
#define SPOOL_READY ".request"
#define SPOOL_DRAFT ".draft"
#define SPOOL_BAD ".bad"

// The folder in memory takes what the one on disk cannot.
enum spool_place { ON_DISK, IN_MEMORY, SPOOL_PLACES };

struct spool {
    char dirs[SPOOL_PLACES][256];
    uid_t owner;
    bool avoids_disk;
    bool is_hurried; // slurmctld's lock is held, so nothing is synced or counted on disk
};

struct spool node_spool(uid_t slurmd_uid);
struct spool controller_spool(uid_t slurm_uid);

// Makes the folder if need be. Where room is short it leaves the series out. Returns 1 if there is
// something to log although the request was spooled.
int spool_put(const struct spool *spool, const Request *request, struct failure *failure);

// Returns -1 with errno set, also for a folder in memory that is not the owner's alone.
int spool_open_folder(const struct spool *spool, enum spool_place place);
