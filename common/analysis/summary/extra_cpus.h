// SPDX-License-Identifier: GPL-2.0-or-later
// Why a job held more CPUs than it asked for. It is not to blame for those.
#pragma once

#include "common/analysis/summary/summary.h"

enum extra_cpus {
    EXTRA_NONE,       // or it asked for them in another way, as with --exclusive
    EXTRA_FOR_MEMORY, // MaxMemPerCPU
    EXTRA_FROM_SITE,  // it gives whole nodes or sockets, or has changed the request
};

// The tasks of the request, and their CPUs in all.
double summary_tasks_asked(const struct summary *summary);
double summary_cpus_asked(const struct summary *summary);

// Whether it held more cores than that.
bool summary_got_more_cpus(const struct summary *summary);

// EXTRA_NONE if the request is not known well enough to tell.
enum extra_cpus summary_extra_cpus(const struct summary *summary);

// How many CPUs it had to hold for its memory, however idle they were. 0 if one would have done.
double summary_cpus_for_memory(const struct summary *summary);
