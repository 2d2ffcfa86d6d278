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
    init_buf_fn *init_buf;
    xfer_buf_data_fn *xfer_buf_data;
    xsize_fn *xsize;
    xfree_fn *xfree;
} slurm;

int snapshot_prepare(struct failure *failure)
{
    uint32_t series = SERIES_OF(running_release());

    if (series < SERIES(22, 5) || series > MAX(SLURM_LAST_CHECKED, SERIES_OF(SLURM_VERSION_NUMBER)))
        return FAIL(
            failure,
            "this jobeff does not know Slurm %u.%02u. Readings are still stored, but not how jobs "
            "ended. Build jobeff for this Slurm, install it, and restart slurmctld",
            SERIES_PARTS(series));
    slurm.pack_job = (pack_job_fn *)find_function(RTLD_DEFAULT, "pack_job");
    slurm.init_buf = (init_buf_fn *)find_function(RTLD_DEFAULT, "init_buf");
    slurm.xfer_buf_data = (xfer_buf_data_fn *)find_function(RTLD_DEFAULT, "xfer_buf_data");
    slurm.xsize = (xsize_fn *)find_function(RTLD_DEFAULT, "xsize");
    slurm.xfree = (xfree_fn *)find_function(RTLD_DEFAULT, "slurm_xfree");
    if (!slurm.pack_job || !slurm.init_buf || !slurm.xfer_buf_data || !slurm.xsize || !slurm.xfree)
        return FAIL(failure, "this slurmctld does not export its functions for packing a job. "
                             "Readings are still stored, but not how jobs ended");
    return 0;
}

int snapshot_take(void *job, Snapshot *snapshot, struct failure *failure)
{
    struct slurm_buffer *buffer = slurm.init_buf(BUFFER_BYTES);

    snapshot->series = SERIES_OF(running_release());
    snapshot->time = time(NULL);
    snapshot->memory = (ProtobufCBinaryData){slurm.xsize(job), job};
    if (!buffer)
        return FAIL(failure, "out of memory");
    // It takes the read lock of the QOS table, which no caller of a jobcomp hook holds.
    if (buffer_is_as_known(buffer, BUFFER_BYTES) && snapshot->memory.len <= JOB_MAX_BYTES) {
        slurm.pack_job(job, SHOW_ALL | SHOW_DETAIL, buffer, SERIES_PROTOCOL(snapshot->series), 0,
                       false);
        snapshot->packed.len = buffer->used;
    }
    snapshot->packed.data = slurm.xfer_buf_data(buffer);
    if (snapshot->packed.len == 0 || snapshot->packed.len > slurm.xsize(snapshot->packed.data))
        return FAIL(failure, "this slurmctld does not pack a job as Slurm %u.%02u does",
                    SERIES_PARTS(snapshot->series));
    return 0;
}

void snapshot_free(Snapshot *snapshot)
{
    slurm.xfree((void **)&snapshot->packed.data);
}
