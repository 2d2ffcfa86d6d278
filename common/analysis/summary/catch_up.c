// SPDX-License-Identifier: GPL-2.0-or-later
// A running job's elapsed time is that of now, although its readings are some seconds old.
#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"
#include "common/wire/pace.h"

// A node that has missed two deliveries may be dead, and the job with it.
#define TRUSTED_SILENCE_MS (2 * DELIVERY_MAX_MS)

double seconds_behind(const struct summary *summary, double now)
{
    if (!summary_state_is(summary, "RUNNING") ||
        !(now - summary->last_reading_time <= to_seconds(TRUSTED_SILENCE_MS)))
        return 0;
    return fmax(floor(now) - summary->start_time - summary->suspended_seconds -
                    summary->elapsed_seconds,
                0);
}

void summary_catch_up(struct summary *summary, double now)
{
    double behind = seconds_behind(summary, now);

    recent_expire(&summary->recent, now);
    if (behind == 0)
        return;
    summary->elapsed_seconds += behind;
    summary->attempts.elapsed_seconds += behind;
    summary->time_limit_seconds =
        limit_if_in_force(summary->elapsed_seconds, summary->time_limit_seconds);
    // What a resized job holds now is known only from its next record.
    if (summary->resized)
        return;
    summary->cpu_allocated_seconds += behind * summary->cpus;
    summary->attempts.cpu_allocated_seconds += behind * summary->cpus;
    summary->gpu_allocated_seconds += behind * summary->gpu_count;
    FOR_EACH_NODE (node, summary)
        node->cpu_allocated_seconds += behind * node->cpus;
}
