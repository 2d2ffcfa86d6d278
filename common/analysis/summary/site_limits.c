// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/site_limits.h"

#include <math.h>

#include "common/util/base.h"

static double unless_0(double number)
{
    return number > 0 ? number : NAN;
}

struct site_limits site_limits_of(const SiteLimits *message)
{
    static const SiteLimits unknown = SITE_LIMITS__INIT;

    message = message ? message : &unknown;
    return (struct site_limits){
        // The first release did not say, but had read its time limit if it could.
        .knows_partition =
            message->has_min_nodes ? message->min_nodes > 0 : message->has_max_time_seconds,
        .node_cpus = unless_0(message->node_cpus),
        .node_memory_bytes = unless_0((double)message->node_memory_mib * MIB),
        .max_time_seconds = unless_0((double)message->max_time_seconds),
        .max_memory_per_cpu = unless_0((double)message->max_mib_per_cpu * MIB),
        .min_nodes = unless_0(message->min_nodes),
        .threads_per_cpu = fmax(message->threads_per_cpu, 1),
        .whole_nodes = message->whole_nodes,
        .gives_cpus_per_gpu = message->gives_cpus_per_gpu,
        .gives_grace_time = message->gives_grace_time,
        .limits_more = message->limits_more,
    };
}
