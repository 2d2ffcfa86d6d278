// SPDX-License-Identifier: GPL-2.0-or-later
// The time in which something outside a job had the CPUs that were meant for it.
#include "common/analysis/summary/numbers.h"
#include "common/analysis/summary/summary.h"

// Without the kernel's stall times, a job lost its cores if they were this busy, if it used this
// much of them, and if it was put off them this often for each CPU second.
#define FULL_CORES_SHARE 0.85
#define OWN_SHARE_MIN 0.05
#define SWITCH_RATE_MIN 25

// Whether the job has cores of its own, or its busy threads are bound to some.
static bool is_confined(const struct node_summary *node)
{
    const Profile *profile = node->profile;

    for (size_t i = 0; i < node->report_count; i++)
        if (node->reports[i]->cores)
            return true;
    return profile && profile->has_busy_cpus_allowed &&
           profile->busy_cpus_allowed < profile->online_cpus &&
           profile->busy_cpus_allowed <= node->cpus;
}

// The share of the time of the job's cores that others used while it wanted them, or NAN.
static double taken_by_core_counts(const struct node_summary *node)
{
    double own = node_total(node, METRIC_CPU), busy = 0, held = 0, lent = 0;

    for (size_t i = 0; i < node->report_count; i++) {
        const Report *report = node->reports[i];
        for (size_t core = 0; report->cores && core < report->cores->n_busy_ms; core++) {
            busy += to_seconds((int64_t)report->cores->busy_ms[core]);
            held += to_seconds(report->cores->to_ms - report->cores->from_ms);
            // Slurm gives a suspended job's cores to another.
            lent += to_seconds(report->suspended_ms);
        }
    }
    bool has_waited = busy >= FULL_CORES_SHARE * held && own >= OWN_SHARE_MIN * (held - lent) &&
                      node_total(node, METRIC_FORCED_SWITCHES) >= SWITCH_RATE_MIN * own;
    return !(held > lent) || isnan(node_total(node, METRIC_FORCED_SWITCHES)) ? NAN
           : has_waited ? fmax(busy - lent - own, 0) / (held - lent)
                        : 0;
}

double node_cpu_taken(const struct node_summary *node)
{
    double seconds = values_has(&node->totals, METRIC_CPU_TAKEN)
                         ? node_total(node, METRIC_CPU_TAKEN)
                         : taken_by_core_counts(node) * node->measured_seconds;

    return is_confined(node) && !isnan(seconds) && node->measured_seconds > 0
               ? to_4_places(fmin(seconds, node->measured_seconds))
               : NAN;
}
