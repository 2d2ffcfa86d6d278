// SPDX-License-Identifier: GPL-2.0-or-later
// What one node knows of one job: totals, series and steps. Every step of the job on that node adds
// its readings to the same ledger, so each CPU second is counted once, whichever steps overlap and
// however often Slurm removes and remakes the job's cgroup. Its size is fixed when it is made.
//
// Times are on the ledger's own clock: the wall clock at its start, plus monotonic time since.
#pragma once

#include "common/model/memory.h"
#include "common/model/series.h"

// Changes with the layout of these structs, so that two releases never share a ledger.
#define LEDGER_LAYOUT 1

#define STEP_BATCH 0xfffffffbU
#define STEP_EXTERN 0xfffffffcU
#define STEP_INTERACTIVE 0xfffffffaU

// Beyond these, the ended steps and tasks that used the least CPU time make room.
#define LEDGER_STEPS 128
#define LEDGER_TASKS 512

#define NODE_NAME_BYTES 128
#define STEP_NAME_BYTES 64
#define LEDGER_REASONS 8
#define LEDGER_CLAIM_BYTES (16 * KIB)

// On cgroup v1 each controller has a job cgroup with a life of its own.
enum controller { CONTROLLER_CPU, CONTROLLER_MEMORY, CONTROLLER_COUNT };

struct ledger_step {
    uint32_t id;
    bool ended, has_wait_status;
    int32_t wait_status;
    int64_t start_ms, read_ms;
    struct values totals;
    char name[STEP_NAME_BYTES];
};

struct ledger_task {
    uint32_t step_id, id;
    bool has_cpu, has_memory;
    uint64_t cpu, memory_peak;
};

struct job_cgroup {
    uint64_t inode; // tells one incarnation from the next
    int64_t read_ms;
    struct values last;
};

struct ledger {
    uint32_t layout;
    uint64_t id, revision, acknowledged_revision;
    char node[NODE_NAME_BYTES];
    uint32_t job_id, uid;
    uint64_t run_hint; // differs between attempts, where the step's environment tells them apart
    int64_t start_ms, start_monotonic_ms, end_ms, job_read_ms, delivery_due_ms;
    uint64_t memory_mib;

    uint32_t steps_started, steps_running; // without the extern step
    bool has_batch_step, has_extern_step, has_batch_wait_status;
    int32_t batch_wait_status;

    struct values totals;
    struct job_cgroup cgroups[CONTROLLER_COUNT];
    struct memory_watch memory;

    uint32_t step_count, steps_cut, task_count, tasks_cut;
    struct ledger_step steps[LEDGER_STEPS];
    struct ledger_task tasks[LEDGER_TASKS];
    char not_measured[LEDGER_REASONS][160];
    uint32_t claim_size;
    uint8_t claim[LEDGER_CLAIM_BYTES]; // an encoded Record

    struct series series; // last: its buckets follow
};

// "batch", "extern" or "interactive"; NULL for a step that goes by its number.
const char *step_label(uint32_t step_id);

size_t ledger_size(uint32_t series_points);

// Whether `size` bytes hold a finished ledger of this layout.
bool ledger_is_sound(const struct ledger *ledger, size_t size);

// The memory must be zeroed.
void ledger_init(struct ledger *ledger, uint32_t series_points, int64_t interval_ms,
                 int64_t wall_ms, int64_t monotonic_ms);

int64_t ledger_time(const struct ledger *ledger, int64_t monotonic_ms);

// Each slurmstepd keeps its own step as well, because more steps may run than the ledger lists.
void ledger_begin_step(struct ledger *ledger, const struct ledger_step *step, int64_t interval_ms);
void ledger_end_step(struct ledger *ledger, struct ledger_step *step, const int *wait_status);

// Counts a cumulative reading of a step. Those of its counters that no job cgroup has go into the
// job's totals.
void ledger_count_step(struct ledger *ledger, struct ledger_step *step,
                       const struct values *reading, int64_t now_ms);

// Counts a cumulative reading of the job's cgroup. `memory` is NULL for other controllers.
void ledger_count_job(struct ledger *ledger, enum controller controller, uint64_t inode,
                      struct values reading, const struct memory_reading *memory,
                      uint64_t largest_process, int64_t now_ms);

void ledger_count_task(struct ledger *ledger, uint32_t step_id, uint32_t task_id,
                       const struct values *totals, bool is_new);

void ledger_note_not_measured(struct ledger *ledger, const char *reason);
void ledger_set_claim(struct ledger *ledger, const Record *claim);

// NULL when memory runs out.
Report *ledger_report(struct arena *arena, const struct ledger *ledger, int64_t wall_ms,
                      int64_t monotonic_ms);
