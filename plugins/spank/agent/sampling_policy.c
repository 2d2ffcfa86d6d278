// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/sampling_policy.h"

#include <stdlib.h>

#include "common/util/parse.h"
#include "plugins/spank/agent/ledger_copy.h"

static const char turned_off[] = "anything, as the site had turned jobeff's sampling off";
static const char other_partition[] = "anything, as the site uses jobeff only in other partitions";

bool sampling_policy_wants(const struct settings *settings, const struct ledger *ledger)
{
    return ledger->steps_started > 0 || !*settings->partitions;
}

static bool is_being_sampled(const struct settings *settings, const struct job_files *job)
{
    bool is_sampled = false;

    for (uint32_t layout = OLDEST_LAYOUT; !is_sampled && layout <= LEDGER_LAYOUT; layout++) {
        struct ledger *copy = ledger_copy_at(ledger_path(job, layout).text);
        is_sampled = copy && sampling_policy_wants(settings, copy);
        free(copy);
    }
    return is_sampled;
}

static const char *refusal_now(const struct settings *settings, const struct job_files *job,
                               const char *partition)
{
    bool is_outside =
        partition && *settings->partitions && !is_one_of(partition, settings->partitions);

    if ((!settings->sampling_is_off && !is_outside) || is_being_sampled(settings, job))
        return NULL;
    return is_outside ? other_partition : turned_off;
}

bool sampling_policy_allows(const struct settings *settings, const struct job_files *job,
                            const char *partition)
{
    if (job_files_have_mark(job, MARK_DECLINED))
        return false;
    if (!refusal_now(settings, job, partition))
        return true;
    job_files_mark(job, MARK_DECLINED);
    return false;
}

const char *sampling_policy_refusal(const struct settings *settings, const struct job_files *job,
                                    const char *partition)
{
    const char *refusal = refusal_now(settings, job, partition);

    return refusal || !job_files_have_mark(job, MARK_DECLINED)
               ? refusal
               : "anything, as the site had not turned jobeff on for this job";
}
