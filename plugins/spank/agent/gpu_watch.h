// SPDX-License-Identifier: GPL-2.0-or-later
// One thread reads a job's GPUs on a node, for as long as any step runs that can use them. It holds
// no lock while it calls a driver, so one that hangs costs only that job's GPU figures.
#pragma once

#include "plugins/spank/agent/ledgers.h"
#include "plugins/spank/agent/step_info.h"
#include "plugins/spank/sources/cgroup_find.h"

struct gpu_watch;

// A step's part in its job's watch. Set the first five, and zero the rest.
struct gpu_watcher {
    const struct step_info *step;
    const struct ledger_file *file;
    const struct cgroup_tree *tree;
    pid_t stepd;
    int64_t interval_ms;
    struct gpu_watch *watch; // NULL while it has no part
    bool has_adopted;
};

// Lists the node's device files for steps to try. Call it before any step joins.
void gpu_watch_prepare(void);

// How many GPUs' series a ledger needs that this step begins.
uint32_t gpu_watch_room(const struct step_info *step);

// Does nothing for a step without GPUs.
void gpu_watcher_begin(struct gpu_watcher *watcher);

// The extern step has processes, which it had not at that time on the ledger's clock.
void gpu_watcher_adopt(struct gpu_watcher *watcher, int64_t empty_ms);

// The step's tasks have ended. This waits a moment for a reading, where a summary may need that.
void gpu_watcher_end(struct gpu_watcher *watcher);

// Only lets go, as another agent or connection will go on with the step.
void gpu_watcher_close(struct gpu_watcher *watcher);
