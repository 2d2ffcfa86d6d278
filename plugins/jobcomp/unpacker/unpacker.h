// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-unpacker makes a Record of each Snapshot. It is a process of its own because it runs
// Slurm's library, which may exit or crash.
//
//   main.c          serves whoever reads slurmctld's spool
//   library.c       loads libslurmfull, and has it unpack a job
//   record.c        fills the Record from Slurm's public job_info_t
//   allocation.c    what the job held on each node
//   memory_copy.c   the few numbers that only the private structure has
//   source_check.c  assertions, for a build that has Slurm's source
#pragma once

#include <slurm/slurm.h>

#include "common/config/slurm_series.h"
#include "common/util/arena.h"
#include "common/util/buffer.h"
#include "common/util/failure.h"
#include "common/wire/messages.pb-c.h"

// Fails unless the installed library is of the series whose job_info_t this was built with.
int library_load(struct failure *failure);

// Returns a message of one job, which library_free takes, or NULL.
job_info_msg_t *library_unpack(const Snapshot *snapshot, struct failure *failure);
void library_free(job_info_msg_t *message);

// The job's allocation as Slurm's messages have it, since its structure is private.
int library_pack_allocation(const job_info_t *job, struct buffer *packed);

char *library_state_name(uint32_t state);

// The record shares its texts with the job.
Record *record_of(struct arena *arena, const job_info_t *job, const Snapshot *snapshot,
                  struct failure *failure);

// Fills the record's nodes, with their CPUs and memory, unless the job has none.
int allocation_read(struct arena *arena, const job_info_t *job, Record *record, bool *is_exclusive);

// Slurm packs a requeued job as a pending one, without these. The first returns 0 if it cannot
// tell.
time_t memory_start_time(const job_info_t *job, const Snapshot *snapshot);
bool memory_ended_suspended(const job_info_t *job, const Snapshot *snapshot);

// These add --signal, and who cancelled the job, unless the structure is not as known.
void memory_add_warning(const job_info_t *job, const Snapshot *snapshot, JobRequest *request);
void memory_add_canceller(const job_info_t *job, const Snapshot *snapshot, Record *record);
