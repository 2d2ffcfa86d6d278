// SPDX-License-Identifier: GPL-2.0-or-later
// cgroup v1 does not signal a freeze. But Slurm writes to a file for it, which inotify reports.
#pragma once

#include "plugins/spank/agent/callable.h"

// From now on the step is called whenever someone writes to that open file. Returns false if the
// kernel refuses.
bool freezer_watch_begin(struct callable *step, int freezer_fd);

// Accepts a step that has no watch.
void freezer_watch_end(struct callable *step);
