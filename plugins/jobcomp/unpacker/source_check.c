// SPDX-License-Identifier: GPL-2.0-or-later
// With --with-slurm-source, this fails to compile unless Slurm's private functions are as
// slurm_calls.h says. It is the one file that includes Slurm's private headers, and it adds no
// code.
#if HAVE_SLURM_SOURCE
#include "src/common/assoc_mgr.h"
#include "src/slurmctld/slurmctld.h"

#include "common/config/slurm_series.h"
#include "plugins/jobcomp/slurm_calls.h"

#define ASSERT_TYPE(function, ...)                                                                 \
    _Static_assert(__builtin_types_compatible_p(__typeof__(function), __VA_ARGS__),                \
                   #function " has changed")

ASSERT_TYPE(pack_job, void(job_record_t *, uint16_t, buf_t *, uint16_t, uid_t, bool));
ASSERT_TYPE(init_buf, buf_t *(uint32_t));
ASSERT_TYPE(xsize, xsize_fn);
ASSERT_TYPE(create_buf, buf_t *(char *, uint32_t));
ASSERT_TYPE(free_buf, void(buf_t *));
ASSERT_TYPE(assoc_mgr_lock, void(assoc_mgr_lock_t *));
ASSERT_TYPE(assoc_mgr_unlock, void(assoc_mgr_lock_t *));
_Static_assert(offsetof(assoc_mgr_lock_t, qos) == 2 * sizeof(int) && READ_LOCK == 1 &&
                   sizeof(assoc_mgr_lock_t) <= sizeof(struct slurm_locks),
               "the locks have changed");
_Static_assert(offsetof(buf_t, processed) == offsetof(struct slurm_buffer, used),
               "buf_t has changed");
_Static_assert(SLURM_PROTOCOL_VERSION == SERIES_PROTOCOL(SERIES_OF(SLURM_VERSION_NUMBER)),
               "the protocol has another number");
#endif
