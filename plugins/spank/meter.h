// SPDX-License-Identifier: GPL-2.0-or-later
// Reads a step's cgroup and its job's, and enters what they show in the job's ledger. After
// meter_start, nothing here allocates memory or opens a file, unless the agent has been replaced.
#pragma once

#include "plugins/spank/connection.h"
#include "plugins/spank/ledger/file.h"

struct meter {
    struct connection agent;
    int64_t agent_retry_ms; // after it has not answered, ticks go without it until then
    struct ledger_file file;
    struct ledger_step entry;
    int64_t interval_ms;

    struct cgroup job_cgroup, step_cgroup;
    struct memory_watch step_memory;
    struct scan_pace pace;
    uint64_t page_tables, kilohertz, clocked_cpu_us;
    double megacycles;

    bool has_left_nothing; // when its tasks ended

    bool watches_suspension, is_frozen, is_called_on_freeze;
    int freezer_fd; // or -1
};

// Joins the ledger and takes the first reading. After anything but JOIN_DONE there is nothing to
// stop. `doorbell` is as in struct connection.
enum join_result meter_start(struct meter *meter, struct step *step, int doorbell);

void meter_tick(struct meter *meter);

// The next multiple of the interval on the wall clock, as a monotonic time.
int64_t meter_next_tick(const struct meter *meter);

// Takes a reading if the step has been frozen or thawed since the last call.
void meter_check_freezer(struct meter *meter);

// Takes a reading, marks the step as ended, and has it delivered if the job's summary may need
// that. `wait_status` is NULL if unknown.
void meter_end_step(struct meter *meter, const int *wait_status);

// After Slurm has killed what the tasks left behind: reads that, has the batch job's summary
// written, and lets go of everything. Returns within HOOK_WAIT_MS; false if the agent was too slow.
bool meter_stop(struct meter *meter);
