// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/memory_need.h"

#include "common/analysis/advice/evidence.h"

// Spikes are ruled out if the run is this long, and stays near its peak after the first quarter.
#define FLAT_SECONDS 600
#define FLAT_SHARE 0.95
#define FLAT_MARGIN 1.1

// A job that reads this many times its cache, mostly not from storage, depends on that cache.
#define REREADS 2
#define MAPPED_SHARE 0.33

double node_sure_peak(const struct summary *summary, const struct node_summary *node)
{
    return node_total(node, summary_peak_is_bound(summary) ? METRIC_MEMORY : METRIC_MEMORY_PEAK);
}

static bool is_flat(const struct node_summary *node)
{
    double quarters[4], peak = node_total(node, METRIC_MEMORY_PEAK);

    return node->measured_seconds >= FLAT_SECONDS && node_memory_quarters(node, quarters) &&
           fmin(quarters[1], fmin(quarters[2], quarters[3])) >= FLAT_SHARE * peak;
}

// The page cache that the job needs to keep its speed.
static double working_cache(const struct node_summary *node)
{
    double cache = node_total(node, METRIC_CACHE), read = node_total(node, METRIC_READ);
    bool rereads = read > REREADS * cache && read > REREADS * node_total(node, METRIC_STORAGE_READ);
    // A program that maps its file again and again is seldom read with all of it mapped.
    bool maps_most = node_total(node, METRIC_MAPPED) >= MAPPED_SHARE * cache;

    return fmax(fmax(rereads || maps_most ? cache : 0, node_total(node, METRIC_MAPPED)), 0);
}

double node_memory_beside_peak(const struct node_summary *node)
{
    static const enum metric doubts[] = {METRIC_HUGETLB, METRIC_KERNEL_UNTOLD, METRIC_LAZY_FREE};
    double sum = working_cache(node);

    for (size_t i = 0; i < LENGTH(doubts); i++)
        sum += fmax(node_total(node, doubts[i]), 0);
    return sum;
}

double node_safe_memory(const struct summary *summary, const struct node_summary *node)
{
    double upper = node_total(node, METRIC_MEMORY_BOUND);

    if (is_flat(node))
        upper = fmin(upper, FLAT_MARGIN * node_total(node, METRIC_MEMORY_PEAK));
    return fmax(MEMORY_MARGIN * node_sure_peak(summary, node),
                fmin(MEMORY_MARGIN * (upper + node_memory_beside_peak(node)),
                     node->memory_allocated_bytes));
}
