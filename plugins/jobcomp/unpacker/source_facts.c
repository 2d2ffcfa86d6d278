// SPDX-License-Identifier: GPL-2.0-or-later
// The one file that includes Slurm's private headers.
#if HAVE_SLURM_SOURCE
#include "src/slurmctld/slurmctld.h"
#endif

#include "plugins/jobcomp/slurm_calls.h"
#include "plugins/jobcomp/unpacker/unpacker.h"

#if HAVE_SLURM_SOURCE
#define ASSERT_TYPE(function, ...)                                                                 \
    _Static_assert(__builtin_types_compatible_p(__typeof__(function), __VA_ARGS__),                \
                   #function " has changed")

ASSERT_TYPE(pack_job, void(job_record_t *, uint16_t, buf_t *, uint16_t, uid_t, bool));
ASSERT_TYPE(init_buf, buf_t *(uint32_t));
ASSERT_TYPE(xsize, xsize_fn);
ASSERT_TYPE(slurm_xfree, xfree_fn);
_Static_assert(offsetof(buf_t, processed) == offsetof(struct slurm_buffer, used),
               "buf_t has changed");
_Static_assert(SLURM_PROTOCOL_VERSION == SERIES_PROTOCOL(SERIES_OF(SLURM_VERSION_NUMBER)),
               "the protocol has another number");

// The running Slurm may be of another patch release than the source, or a vendor's. So numbers on
// both sides of the field must be where the source has them.
void source_add_canceller(const job_info_t *job, const Snapshot *snapshot, Record *record)
{
    job_record_t copy;

    if (snapshot->memory.len != sizeof copy)
        return;
    memcpy(&copy, snapshot->memory.data, sizeof copy);
    if (copy.job_id == job->job_id && copy.job_state == job->job_state &&
        copy.priority == job->priority && copy.restart_cnt == job->restart_cnt &&
        copy.start_time == job->start_time && copy.user_id == job->user_id &&
        copy.requid != (uint32_t)-1)
        SET_FIELD(record, canceller_uid, copy.requid);
}
#else
void source_add_canceller(const job_info_t *job, const Snapshot *snapshot, Record *record)
{
    (void)job;
    (void)snapshot;
    (void)record;
}
#endif
