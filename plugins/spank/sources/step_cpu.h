// SPDX-License-Identifier: GPL-2.0-or-later
// A step's CPU time from /proc, for cgroup v1 without jobacct_gather/cgroup, where Slurm makes no
// cgroup that counts it.
#pragma once

#include "plugins/spank/sources/process_stat.h"
#include "plugins/spank/sources/tally.h"

struct step_cpu {
    struct tally tally;
    bool is_readable;
};

// These three are a round of its tally.
void step_cpu_begin(struct step_cpu *cpu, struct kept_files *kept, pid_t stepd);
void step_cpu_add(struct step_cpu *cpu, pid_t pid, const struct process_stat *stat, bool is_orphan);
void step_cpu_end(struct step_cpu *cpu, struct tally_progress *progress, struct values *values);
