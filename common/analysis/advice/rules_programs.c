// SPDX-License-Identifier: GPL-2.0-or-later
// Rules on the libraries in which the CPU time went. A sample shows where the time went, and not
// what would happen on fewer cores, so none of them changes the request.
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"

// Even if chance has inflated a share, this much of the threshold must be left.
#define SURE_SHARE 0.6

// Ranks are uneven if the average one worked less than this share of what the busiest did.
#define EVEN_SHARE 0.7

// A rank slept if it had under this share of the average CPU time, and that was at least so long.
#define SLEEP_SHARE 0.4
#define SLEEP_SEEN_SECONDS 15

// The share of the CPU time that was of that kind. NAN unless it has reached the threshold.
static double share_from(const struct evidence *evidence, enum code_kind kind, double threshold)
{
    const struct sampling *sampling = &evidence->summary->sampling;
    double share =
        sampling->kind_seconds[kind] / values_shown(&evidence->summary->totals, METRIC_CPU);

    // CPUs are meant to wait while GPUs work.
    if (isnan(sampling->waiting_seconds) ||
        (code_is_waiting(kind) && summary_is_gpu_work(evidence->summary)))
        return NAN;
    return share >= threshold &&
                   share - share_error(share, sampling->count) >= SURE_SHARE * threshold
               ? share
               : NAN;
}

// The more ranks there are, the further one of them stands out by chance.
static bool are_uneven(const struct sampling *sampling, const struct rank_spread *ranks)
{
    const struct rank_summary *busiest = ranks->busiest;
    double count = (double)ranks->count, average = ranks->waiting_seconds / ranks->cpu_seconds;
    double samples = sampling->count * busiest->cpu_seconds / sampling->seconds;
    double chance = share_error(average, samples) * (1 + sqrt(2 * log(count))) / 2;

    return average - rank_waiting_share(busiest) > chance &&
           (ranks->cpu_seconds - ranks->waiting_seconds) / count <
               EVEN_SHARE * (busiest->cpu_seconds - busiest->cpu_waiting_seconds);
}

// A rank that blocks takes few samples, or none. Returns its name, or nothing.
static struct text sleeping_rank(const struct summary *summary, const struct rank_spread *ranks)
{
    double average = ranks->cpu_seconds / (double)ranks->count, started = 0;

    FOR_EACH_NODE (node, summary)
        started += node->profile
                       ? MIN(MAX(node->profile->most_tasks, node->profile->workers), RANKS_MAX)
                       : 0;
    if (average < SLEEP_SEEN_SECONDS)
        return (struct text){""};
    return ranks->idlest->cpu_seconds < SLEEP_SHARE * average
               ? format_text("rank %.0f", ranks->idlest->rank)
           : (double)ranks->count < started ? format_text("another")
                                            : (struct text){""};
}

const char *check_waiting_ranks(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double share = share_from(evidence, CODE_MPI, threshold);
    const struct rank_spread ranks =
        isnan(share) ? (struct rank_spread){0} : summary_rank_spread(summary);

    if (ranks.count == 0 || evidence_suggests_deadlock(evidence))
        return NULL;
    const struct text sleeper = sleeping_rank(summary, &ranks);
    if (*sleeper.chars)
        return arena_printf(
            evidence->arena,
            "Its ranks spent %s of their CPU time in MPI, while %s used little CPU time at "
            "all. Were they waiting for it to read, write or run something?",
            format_percent(share).chars, sleeper.chars);
    if (ranks.count < 2 || !are_uneven(&summary->sampling, &ranks))
        return NULL;
    if (ranks.waiters > 0 && 2 * ranks.waiters < ranks.count)
        return arena_printf(
            evidence->arena,
            "%zu of its %zu ranks mostly waited in MPI: rank %.0f for %s of its CPU time. That "
            "is usual for one that only hands out work. Otherwise, share the work out evenly.",
            ranks.waiters, ranks.count, ranks.most->rank,
            format_percent(rank_waiting_share(ranks.most)).chars);

    const struct rank_summary *busiest = ranks.busiest;
    double others = (ranks.waiting_seconds - busiest->cpu_waiting_seconds) /
                    (ranks.cpu_seconds - busiest->cpu_seconds);
    return arena_printf(
        evidence->arena,
        "Rank %.0f had the most work, and the other%s waited in MPI for %s of %s CPU "
        "time, which only looks busy. Share the work out evenly, or try fewer ranks.",
        busiest->rank, ranks.count == 2 ? " rank" : " ranks", format_percent(others).chars,
        ranks.count == 2 ? "its" : "their");
}

const char *check_too_many_ranks(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double share = share_from(evidence, CODE_MPI, threshold);

    if (isnan(share) || summary_rank_spread(summary).count < 2)
        return NULL;
    if (evidence_suggests_deadlock(evidence))
        return arena_printf(
            evidence->arena,
            "Its ranks spent %s of their CPU time in MPI, and hardly computed. They "
            "may have been in a deadlock, which more time would not end.",
            format_percent(share).chars);
    // A sample does not tell MPI-IO from communication.
    if (evidence_moved_much_data(evidence))
        return arena_printf(
            evidence->arena,
            "Its ranks spent %s of their CPU time in MPI, and read and wrote %s. If that was "
            "not MPI-IO, they may be too many: try half as many, and compare the run times.",
            format_percent(share).chars,
            format_size(values_shown(&summary->totals, METRIC_READ) +
                        values_shown(&summary->totals, METRIC_WRITTEN))
                .chars);
    return arena_printf(
        evidence->arena,
        "Its ranks spent %s of their CPU time in MPI, talking or waiting. The problem "
        "may be too small for so many: try half as many, and compare the run times.",
        format_percent(share).chars);
}

const char *check_spinning_threads(const struct evidence *evidence, double threshold)
{
    const struct summary *summary = evidence->summary;
    double share = share_from(evidence, CODE_OPENMP, threshold);

    if (isnan(share) || isnan(summary->cpu_efficiency))
        return NULL;
    return arena_printf(
        evidence->arena,
        "It spent %s of its CPU time in OpenMP's runtime, where threads spin while they wait for "
        "work, so "
        "only about %s computed. Try fewer threads and CPUs, and compare the run times.",
        format_percent(share).chars,
        format_cores(
            summary->cpu_efficiency * summary->cpus *
            (1 - summary->sampling.waiting_seconds / values_shown(&summary->totals, METRIC_CPU)))
            .chars);
}

const char *check_reference_blas(const struct evidence *evidence, double threshold)
{
    double share = share_from(evidence, CODE_REFERENCE_BLAS, threshold);

    if (isnan(share))
        return NULL;
    return arena_printf(
        evidence->arena,
        "It spent %s of its CPU time in the reference BLAS. A tuned one, such as "
        "OpenBLAS, BLIS or MKL, often multiplies matrices several times faster: look "
        "for a module or a build that has one.",
        format_percent(share).chars);
}
