// SPDX-License-Identifier: GPL-2.0-or-later
// Rules on the libraries in which the CPU time went. A sample shows where the time went, and not
// what would happen on fewer cores, so none of them changes the request.
#include "common/analysis/advice/evidence.h"
#include "common/analysis/advice/rules.h"

// Even if chance has inflated a share, this much of the threshold must be left.
#define SURE_SHARE 0.6

// Ranks are uneven if the average one worked less than this share of what the busiest did.
#define EVEN_SHARE 0.7

#define NO_WORK_SHARE 0.95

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

const char *check_waiting_ranks(const struct evidence *evidence, double threshold)
{
    if (isnan(share_from(evidence, CODE_MPI, threshold)))
        return NULL;
    const struct rank_spread ranks = summary_rank_spread(evidence->summary);
    if (ranks.count < 2 || !are_uneven(&evidence->summary->sampling, &ranks))
        return NULL;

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
    double share = share_from(evidence, CODE_MPI, threshold);

    if (isnan(share) || summary_rank_spread(evidence->summary).count < 2)
        return NULL;
    if (share >= NO_WORK_SHARE && !summary_succeeded(evidence->summary))
        return arena_printf(
            evidence->arena,
            "Its ranks spent %s of their CPU time in MPI, and hardly computed. They "
            "may have been in a deadlock, which more time would not end.",
            format_percent(share).chars);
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
        "OpenMP threads spun for %s of its CPU time while they waited for work, so "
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
