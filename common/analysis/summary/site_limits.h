// SPDX-License-Identifier: GPL-2.0-or-later
// What the site allows a job, and gives it by default, as slurm.conf had it on its first node.
#pragma once

#include <stdbool.h>

#include "common/wire/messages.pb-c.h"

// A figure is NAN if it is unknown, or if there is no such limit.
struct site_limits {
    bool knows_partition;
    double node_cpus, node_memory_bytes;
    double max_time_seconds, max_memory_per_cpu, min_nodes;
    double threads_per_cpu; // 1 unless the site counts a core of several threads as one CPU
    bool whole_nodes, gives_cpus_per_gpu, gives_grace_time;
    bool limits_more; // through what jobeff cannot read, such as a QOS
};

// Accepts NULL.
struct site_limits site_limits_of(const SiteLimits *message);
