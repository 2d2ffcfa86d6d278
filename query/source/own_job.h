// SPDX-License-Identifier: GPL-2.0-or-later
// A job that asks about itself. The collector's figures may be half a minute old, or not there at
// all, so the node's agent is asked for a reading first.
#pragma once

#include "query/source/options.h"

struct own_job {
    Run *run;          // with this node's reports alone
    bool is_delivered; // the collector has them too
};

// The run is NULL unless the options name just the job that this process is part of, and the agent
// has answered. It lasts until the next call.
struct own_job own_job_read(const struct options *options);

// What the collector would answer if it knew of this node alone, in the arena. For a job of several
// nodes, it has a warning.
Reply *own_job_reply(struct arena *arena, const struct own_job *job, const Query *query);

// Whether this runs inside a job, and the options name that job's id and nothing else.
bool own_job_is_named(const struct options *options);
