// SPDX-License-Identifier: GPL-2.0-or-later
// Reads a step's sources, and enters what they show in the job's ledger.
#pragma once

#include "plugins/spank/agent/gpu_meter.h"
#include "plugins/spank/sources/cgroup.h"
#include "plugins/spank/sources/members.h"
#include "plugins/spank/sources/step_io.h"
#include "plugins/spank/step.h"

struct task_meter {
    uint32_t id;
    pid_t pid;
    bool has_cgroup;
    struct cgroup_branch branch;
    struct memory_watch memory;
    struct values totals;
};

struct meter {
    struct step *step;
    struct task_meter *tasks;
    struct ledger_file file;
    struct ledger_step entry;

    struct cgroup_tree tree;
    struct cgroup job_cgroup, step_cgroup;
    struct memory_watch step_memory;
    struct members members;
    struct kept_files kept;
    struct step_io io;
    struct values levels; // this step's share, as the ledger has it
    uint64_t kilohertz, clocked_cpu_us;
    double megacycles;
    struct gpu_meter gpus;

    bool watches_suspension, is_frozen;
    int freezer_fd; // or -1
};

// meter_open.c

// Joins the ledger and takes the first reading. The tasks need only their id and pid.
int meter_start(struct meter *meter, struct step *step, struct task_meter *tasks);
void meter_stop(struct meter *meter);

// meter.c

enum occasion {
    AT_START,
    AT_TICK,
    AT_END, // the tasks have ended
    AT_EXIT,
};

void meter_read(struct meter *meter, enum occasion occasion);

// The next multiple of the interval on the wall clock, as a monotonic time.
int64_t meter_next_tick(const struct meter *meter);

// Takes a reading if the step has been frozen or thawed since the last call.
void meter_check_freezer(struct meter *meter);

// Takes a reading, and marks the step as ended. `wait_status` is NULL if unknown.
void meter_end_step(struct meter *meter, const int *wait_status);

// After Slurm has killed what the tasks left behind. The batch step also reads the steps that are
// still running, whose own last reading would come too late for the summary.
void meter_read_leftovers(struct meter *meter);
