// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/sampling_policy.h"

#include "common/util/parse.h"
#include "plugins/spank/ledger/file.h"

static const char turned_off[] = "anything, as the site had turned jobeff's sampling off";
static const char other_partition[] = "anything, as the site uses jobeff only in other partitions";

static struct ledger_key key_of(const struct step *step)
{
    return (struct ledger_key){.dir = LEDGER_DIR, .node = step->node, .job_id = step->job_id};
}

// An extern step samples every partition's jobs, so by itself it settles nothing about those.
static bool is_being_sampled(const struct step *step)
{
    const struct ledger_key key = key_of(step);
    struct ledger_file file;

    if (ledger_file_open(&file, &key) < 0)
        return false;
    bool is_decided = file.ledger->steps_started > 0 || !*step->settings.partitions;
    ledger_file_close(&file);
    return is_decided;
}

static const char *refusal_now(const struct step *step, const char *partition)
{
    const struct settings *settings = &step->settings;
    bool is_outside =
        partition && *settings->partitions && !is_one_of(partition, settings->partitions);

    if ((!settings->sampling_is_off && !is_outside) || is_being_sampled(step))
        return NULL;
    return is_outside ? other_partition : turned_off;
}

bool sampling_policy_allows(const struct step *step, const char *partition)
{
    const struct ledger_key key = key_of(step);

    if (ledger_file_is_declined(&key))
        return false;
    if (!refusal_now(step, partition))
        return true;
    ledger_file_decline(&key);
    return false;
}

const char *sampling_policy_refusal(const struct step *job, const char *partition)
{
    const struct ledger_key key = key_of(job);
    const char *refusal = refusal_now(job, partition);

    return refusal || !ledger_file_is_declined(&key)
               ? refusal
               : "anything, as the site had not turned jobeff on for this job";
}
