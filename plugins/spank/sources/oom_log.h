// SPDX-License-Identifier: GPL-2.0-or-later
// Finds in the kernel's log which process the OOM killer took. A cgroup only counts them.
#pragma once

#include "plugins/spank/sources/cgroup_find.h"

struct oom_log {
    int fd;       // or -1
    pid_t in_job; // the victim of the last report, if that placed it in the job's cgroup
};

// It reads only what is logged from now on.
struct oom_log oom_log_open(void);
void oom_log_close(struct oom_log *log);

// Reads what is new, and gives the first victim that was the job's. Returns whether there was one.
bool oom_log_read(struct oom_log *log, const struct cgroup_tree *tree, const struct ledger *ledger,
                  char name[PROCESS_NAME_BYTES]);

// The same for one record of /dev/kmsg.
bool oom_log_take(struct oom_log *log, const char *record, const struct cgroup_tree *tree,
                  const struct ledger *ledger, char name[PROCESS_NAME_BYTES]);
