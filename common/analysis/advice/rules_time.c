// SPDX-License-Identifier: GPL-2.0-or-later
// Rules on where the time went, and on its limit.
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"
#include "common/analysis/summary/format.h"

// A job that was idle for this last share of its run would not gain from a longer time limit.
#define IDLE_TAIL_SHARE 0.25

// An idle start or tail needs at least this many busy cores at some other time.
#define WORKING_CORES 0.5

#define SAVING_MIN_SECONDS 3600

const char *check_time_limit_reached(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    bool was_idle =
        evidence_idle_tail(evidence) >= IDLE_TAIL_SHARE && !summary_is_gpu_work(summary);

    (void)threshold;
    if (!summary_ran_out_of_time(summary) || summary_saves_checkpoints(summary) || was_idle ||
        (evidence_suggests_deadlock(evidence) && summary_rank_spread(summary).count > 1) ||
        !summary->is_batch)
        return NULL;
    return arena_printf(
        evidence->arena,
        "%s needs more than its %s; how much more is unknown.%s Or it was stuck, as a deadlock or "
        "an endless loop can look just as busy: check that its output was still growing.",
        summary_died_of_warning(summary)
            ? "It ran out of time, and was ended by the warning of --signal. It"
            : "It",
        format_duration(summary->time_limit_seconds).chars,
        summary->time_limit_seconds >= summary->request.site.max_time_seconds
            ? " That is the partition's most: use another, or save checkpoints."
            : "");
}

static bool has_phases(const struct evidence *evidence)
{
    return evidence->has_shape && !summary_is_gpu_work(evidence->summary) &&
           evidence->summary->cpu_peak_cores >= WORKING_CORES;
}

// Only the first component of a heterogeneous job has the script, if there is one.
static bool is_session(const struct summary *summary)
{
    return !summary->is_batch && !(summary->het_job_offset > 0);
}

const char *check_idle_start(const struct evidence *evidence, double threshold)
{
    double share = evidence_idle_start(evidence);

    if (!has_phases(evidence) || !(share >= threshold && share < 1))
        return NULL;
    return arena_printf(evidence->arena,
                        "It was idle for about its first %s. Was it waiting for data, a licence or "
                        "another job?",
                        evidence_stretch(evidence, share).chars);
}

const char *check_idle_tail(const struct evidence *evidence, double threshold)
{
    double share = evidence_idle_tail(evidence);

    if (!has_phases(evidence) || !(share >= threshold && share < 1))
        return NULL;
    return arena_printf(evidence->arena, "It was idle for about its last %s. %s",
                        evidence_stretch(evidence, share).chars,
                        is_session(evidence->summary)
                            ? "Leave a session once you are done with it."
                            : "Did the program hang, or does the script wait for something?");
}

const char *check_idle(const struct evidence *evidence, double threshold)
{
    double share = evidence_idle(evidence);

    if (evidence->was_never_used)
        return arena_printf(evidence->arena,
                            "It was never used: nothing ran in its %s. Release an allocation that "
                            "you do not need, with exit or scancel.",
                            format_duration(evidence->summary->elapsed_seconds).chars);
    if (summary_is_gpu_work(evidence->summary) || !(share >= threshold))
        return NULL;
    return arena_printf(evidence->arena, "It was idle for about %s. %s",
                        evidence_stretch(evidence, share).chars,
                        is_session(evidence->summary) ? "Leave a session once you are done with it."
                                                      : "What was it waiting for?");
}

const char *check_long_time_limit(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double used = summary->elapsed_seconds, limit = summary->time_limit_seconds;

    if (!summary_succeeded(summary) || !summary->is_batch || summary_saves_checkpoints(summary) ||
        !(used < threshold * limit && limit - used >= SAVING_MIN_SECONDS))
        return NULL;
    return arena_printf(evidence->arena,
                        "It took %s of its %s. With a closer limit, Slurm can start it in a gap.",
                        format_duration(used).chars, format_duration(limit).chars);
}
