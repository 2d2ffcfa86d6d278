// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/snapshot.h"

#include <slurm/slurm.h>
#include <time.h>

#include "common/config/slurm_series.h"
#include "plugins/jobcomp/release.h"
#include "plugins/jobcomp/slurm_calls.h"

// Slurm makes it larger as needed.
#define BUFFER_BYTES 4000

#define JOB_MAX_BYTES (16 * KIB)

static struct {
    pack_job_fn *pack_job;
    xsize_fn *xsize;
    lock_fn *lock, *unlock;
    struct buffer_calls buffers;
} slurm;

static const struct wanted_function functions[] = {
    {"pack_job", &slurm.pack_job},
    {"xsize", &slurm.xsize},
    {"assoc_mgr_lock", &slurm.lock},
    {"assoc_mgr_unlock", &slurm.unlock},
    {"create_buf", &slurm.buffers.create_buf},
    {"init_buf", &slurm.buffers.init_buf},
    {"free_buf", &slurm.buffers.free_buf},
};

#define LOSS "Readings are still stored, but not how jobs ended"

int snapshot_prepare(struct failure *failure)
{
    uint32_t series = SERIES_OF(running_release());

    if (series < SERIES(22, 5) || series > MAX(SLURM_LAST_CHECKED, SERIES_OF(SLURM_VERSION_NUMBER)))
        return FAIL(failure,
                    "this jobeff does not know Slurm %u.%02u. " LOSS
                    ". Build jobeff for this Slurm, install it, and restart slurmctld",
                    SERIES_PARTS(series));

    const char *missing = find_functions(RTLD_DEFAULT, functions, LENGTH(functions));
    if (missing)
        return FAIL(failure, "this slurmctld does not export %s. " LOSS, missing);
    return buffers_are_as_known(&slurm.buffers)
               ? 0
               : FAIL(failure, "this slurmctld's buffers are not as known. " LOSS);
}

// No caller of a jobcomp hook holds the lock. Left to take it itself, pack_job since 24.11 lets go
// of it without having taken it for a requeued job with a QOS, after which slurmctld would hang.
static void pack(void *job, uint32_t series, struct slurm_buffer *buffer)
{
    struct slurm_locks locks = QOS_FOR_READING;

    slurm.lock(&locks);
    slurm.pack_job(job, SHOW_ALL | SHOW_DETAIL, buffer, SERIES_PROTOCOL(series), 0, true);
    slurm.unlock(&locks);
}

int snapshot_spool(void *job, const struct spool *spool, struct failure *failure)
{
    struct slurm_buffer *buffer = slurm.buffers.init_buf(BUFFER_BYTES);
    Snapshot snapshot = SNAPSHOT__INIT;
    Request request = REQUEST__INIT;

    if (!buffer)
        return FAIL(failure, "out of memory");
    snapshot.series = SERIES_OF(running_release());
    snapshot.time = time(NULL);
    snapshot.memory = (ProtobufCBinaryData){slurm.xsize(job), job};
    if (snapshot.memory.len <= JOB_MAX_BYTES)
        pack(job, snapshot.series, buffer);
    snapshot.packed = (ProtobufCBinaryData){buffer->used, buffer->bytes};
    request.snapshot = &snapshot;
    int status = buffer->used > 0
                     ? spool_put(spool, &request, failure)
                     : FAIL(failure, "this slurmctld does not pack a job as Slurm %u.%02u does",
                            SERIES_PARTS(snapshot.series));
    slurm.buffers.free_buf(buffer);
    return status;
}
