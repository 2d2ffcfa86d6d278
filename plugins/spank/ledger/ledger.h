// SPDX-License-Identifier: GPL-2.0-or-later
// What one node knows of one job. Every step of the job on that node adds its readings to the same
// ledger, so each CPU second is counted once, whichever steps overlap and however often Slurm
// removes and remakes the job's cgroup. Its size is fixed when it is made, and it holds no pointer.
//
// Times are on the ledger's own clock: the wall clock at its start, plus monotonic time since.
#pragma once

#include "common/config/habits.h"
#include "common/metrics/step_ids.h"
#include "plugins/spank/ledger/activity.h"
#include "plugins/spank/ledger/memory_peak.h"
#include "plugins/spank/ledger/programs.h"
#include "plugins/spank/ledger/series.h"

// Changes with the layout of these structs, and is part of a ledger's name. A new metric does not
// change it. agent/ledger_copy.c reads the layouts that were released.
#define LEDGER_LAYOUT 8

// Beyond these, the ended steps and tasks that used the least CPU time make room.
#define LEDGER_STEPS 128
#define LEDGER_TASKS 512

// The busiest and the largest processes are kept, as many of each as the job has CPUs on the node.
#define LEDGER_RANKED_MIN 16
#define LEDGER_CORES_MAX 1024
#define LEDGER_GPUS 16
#define LEDGER_REASONS 12
#define LEDGER_RECORD_BYTES (16 * KIB)

#define NODE_NAME_BYTES 128
#define STEP_NAME_BYTES 64
#define CGROUP_BRANCH_BYTES 64
#define GPU_TEXT_BYTES 96

// On cgroup v1 each controller has a job cgroup with a life of its own.
enum controller { CONTROLLER_CPU, CONTROLLER_MEMORY, CONTROLLER_COUNT };

#define TALLY_COUNTERS 5

#define IO_METRICS                                                                                 \
    (METRIC_BIT(METRIC_READ) | METRIC_BIT(METRIC_WRITTEN) | METRIC_BIT(METRIC_STORAGE_READ) |      \
     METRIC_BIT(METRIC_STORAGE_WRITTEN))

#define CPU_METRICS                                                                                \
    (METRIC_BIT(METRIC_CPU) | METRIC_BIT(METRIC_CPU_USER) | METRIC_BIT(METRIC_CPU_SYSTEM))

struct counts {
    uint64_t of[TALLY_COUNTERS];
};

// What sources/tally.c has added up of a step so far.
struct tally_progress {
    struct counts ended;              // of processes that no living one has inherited from
    struct counts highest, shortfall; // of the total, and of the last round's against that
};

struct io_progress {
    bool is_readable;
    struct tally_progress tally;
    struct counts inherited;  // what slurmstepd had from ended children and threads
    uint64_t children_faults; // changes when slurmstepd waits for a child
};

// What the agent needs to go on with a step after it has been restarted.
struct scan_progress {
    int64_t ms;           // of the last scan, or 0
    bool has_launcher;    // it saw srun or ssh
    struct values levels; // the step's share of the ledger's
    struct io_progress io;
    struct tally_progress cpu; // only where no cgroup counts it
};

struct ledger_step {
    uint32_t id, task_count;
    bool ended, has_wait_status;
    bool lost;        // its slurmstepd died
    bool is_one_task; // whose figures are the step's, and need no reading of their own
    int32_t wait_status;
    int64_t start_ms, read_ms;
    int64_t io_read_ms; // of the last reading that had the I/O, or 0
    int64_t failed_ms;  // when a task first ended with an error, or 0
    uint64_t cache;     // at the last reading that had it
    struct values totals;
    char program[STEP_NAME_BYTES], given_name[STEP_NAME_BYTES];
    char cgroup[CGROUP_BRANCH_BYTES]; // below the job's
    struct scan_progress scan;
};

struct ledger_task {
    uint32_t step_id, id;
    bool has_cpu, has_memory;
    uint64_t cpu, memory_peak;
};

// A reading of a process. In the ledger, the sizes and threads are the highest seen.
struct process {
    int32_t pid; // 0 in a free slot
    uint32_t step_id, threads;
    uint64_t birth; // with the pid, tells it from any other
    int64_t start_ms, seen_ms;
    uint64_t cpu_ms, resident_bytes, virtual_bytes;
    char state;
    char name[PROCESS_NAME_BYTES];
    char allowed_cpus[47]; // such as "0-3,8"; empty if not looked up
};

struct ledger_core {
    uint32_t cpu;
    uint32_t last_all_ms; // wraps around
    uint64_t last_ms, busy_ms;
};

// A reading of a GPU. A share is NAN if unknown.
struct gpu_sample {
    char uuid[GPU_TEXT_BYTES], model[GPU_TEXT_BYTES];
    double busy, efforts[GPU_EFFORTS];
    int64_t busy_ms, effort_ms; // how far back those stand for
    int64_t exact_ms;           // the part of `busy_ms` that the driver has watched throughout
    bool hides_work;            // the job has used it in a way that `busy` cannot show
    cell_t memory_used, memory_total, power_mw, energy_mj;
};

// As enum GpuKind in messages.
enum gpu_kind { GPU_KIND_UNKNOWN, GPU_WHOLE, GPU_SLICE, GPU_SHARED };

struct ledger_gpu {
    uint32_t index; // as Slurm numbers the node's GPUs
    enum gpu_kind kind;
    char uuid[GPU_TEXT_BYTES], model[GPU_TEXT_BYTES];
    char problem[GPU_TEXT_BYTES];                // why a reading last failed
    cell_t memory_used, memory_total, energy_mj; // as last read
    int64_t read_ms;                             // the time is accounted for up to here
    int64_t sampled_ms;                          // the time in which the job could have used it
    int64_t missed_ms;                           // of that, without readings
    int64_t spot_ms;                             // of that, with single readings only
    bool hides_work;
    cell_t totals[GPU_COLUMNS];
    struct activity activity; // in busy milliseconds; it restarts after time that was missed
};

struct job_cgroup {
    uint64_t inode; // tells one incarnation from the next
    int64_t read_ms;
    struct values last;
};

// A main reason is told in the job's output too.
enum severity { REASON_DETAIL, REASON_MAIN };

struct reason {
    enum severity severity;
    char text[160];
};

// What a ledger has room for.
struct ledger_shape {
    uint32_t series_points;
    uint32_t cores;             // that the job is confined to, or 0
    uint32_t ranked;            // how many of the busiest, and of the largest, processes
    uint32_t metrics;           // the METRIC_COUNT of the release that made it
    uint32_t gpus, gpu_columns; // of the series; there are none for a job without GPUs
};

struct ledger {
    uint32_t layout;
    struct ledger_shape shape;
    uint64_t id, revision, acknowledged_revision;
    char node[NODE_NAME_BYTES];
    uint32_t job_id, uid;
    uint64_t run_hint; // differs between attempts, where the step's environment tells them apart
    int64_t start_ms, start_monotonic_ms, end_ms, job_read_ms, node_read_ms, delivery_due_ms;
    int64_t delivery_ms; // as the collector last asked, or 0
    uint64_t memory_mib;
    uint32_t core_count; // physical cores allocated

    uint32_t steps_started, steps_running, steps_lost; // without the extern step
    bool has_batch_step, has_extern_step, has_batch_wait_status;
    int32_t batch_wait_status;
    int64_t suspended_ms, suspended_since_ms; // the second is 0 while it runs
    int64_t first_oom_ms, last_oom_ms;
    char oom_victim[PROCESS_NAME_BYTES]; // the first that the kernel's log named

    struct values totals, levels, latest;
    uint64_t incomplete; // metrics of which a part was missed, so that their totals would be wrong
    struct job_cgroup cgroups[CONTROLLER_COUNT];
    bool is_secondary; // a ledger of another layout counts those cgroups, so this one must not
    struct memory_watch memory;
    int64_t longest_memory_gap_ms; // between two readings
    struct activity cpu_activity, io_activity;
    int64_t interval_ms; // of the latest step to begin
    int64_t launcher_ms; // when srun or ssh was last seen, which may have work on other nodes
    uint32_t job_nodes;  // as the extern step tells, or 0
    bool node_has_gpus;  // whoever holds them

    uint32_t step_count, steps_cut, task_count, tasks_cut, gpu_count;
    bool processes_cut;
    bool watches_gpus;   // a step runs whose processes can use them
    bool knows_all_gpus; // otherwise only those that steps were given are listed
    bool has_adopted;    // the extern step has had processes, as from ssh
    bool gpus_cut;
    int64_t cores_first_ms, cores_read_ms; // 0 before the first reading
    struct ledger_step steps[LEDGER_STEPS];
    struct ledger_task tasks[LEDGER_TASKS];
    struct ledger_gpu gpus[LEDGER_GPUS];
    struct reason not_measured[LEDGER_REASONS];
    struct habits habits;
    struct kept_environment environment;
    struct program_counts programs;
    uint32_t record_size;
    uint8_t environment_record[LEDGER_RECORD_BYTES]; // an encoded Record

    // The parts whose size depends on the shape follow.
};

// layout.c

enum ledger_series { SERIES_NODE, SERIES_CORES, SERIES_PROCESSES, SERIES_GPUS, SERIES_COUNT };

size_t ledger_size(const struct ledger_shape *shape);

// The memory must be zeroed.
void ledger_init(struct ledger *ledger, const struct ledger_shape *shape, int64_t interval_ms,
                 int64_t wall_ms, int64_t monotonic_ms);

// Whether a ledger of this layout and shape takes `size` bytes. Looks at no series.
bool ledger_shape_fits(const struct ledger *ledger, size_t size);

// Whether `size` bytes hold a finished ledger of this layout, all of whose parts lie within them.
bool ledger_is_valid(const struct ledger *ledger, size_t size);

struct series *ledger_series(const struct ledger *ledger, enum ledger_series which);
int64_t ledger_series_width(enum ledger_series which, int64_t interval_ms);
struct ledger_core *ledger_cores(const struct ledger *ledger);
struct process *ledger_processes(const struct ledger *ledger); // 2 * shape.ranked of them

// ledger.c

int64_t ledger_time(const struct ledger *ledger, int64_t monotonic_ms);

// Enters what the counters gained over from..to, and the gauges as they were at `to`.
void ledger_count(struct ledger *ledger, const struct values *change, int64_t from_ms,
                  int64_t to_ms);

// Counts a cumulative reading of the job's cgroup. `memory` is NULL for other controllers.
void ledger_count_job(struct ledger *ledger, enum controller controller, uint64_t inode,
                      struct values reading, const struct memory_reading *memory, int64_t now_ms);

void ledger_set_suspended(struct ledger *ledger, bool suspended, int64_t since_ms);

// A release with only that many metrics adds to the ledger, so the others would lack its part.
void ledger_limit_metrics(struct ledger *ledger, uint32_t metric_count);

// Notes the reason as a detail.
void ledger_mark_incomplete(struct ledger *ledger, uint64_t metric_bits, const char *reason);

// The reason says what is not measured, and why.
void ledger_note_not_measured(struct ledger *ledger, enum severity severity, const char *reason);

// steps.c

// NULL unless the step is listed.
struct ledger_step *ledger_find_step(struct ledger *ledger, uint32_t id);

// Each slurmstepd keeps its own step as well, because more steps may run than the ledger lists.
void ledger_begin_step(struct ledger *ledger, const struct ledger_step *step, int64_t interval_ms);
void ledger_end_step(struct ledger *ledger, struct ledger_step *step, const int *wait_status);

// Ends a listed step whose slurmstepd has died, and takes back its share of the levels.
void ledger_lose_step(struct ledger *ledger, struct ledger_step *listed);

// Counts a cumulative reading of a step. Those of its counters that no job cgroup has go into the
// job's totals.
void ledger_count_step(struct ledger *ledger, struct ledger_step *step,
                       const struct values *reading, int64_t now_ms);

// Moves a step's share of the LEVEL metrics from what `held` says to what `reading` says.
void ledger_count_levels(struct ledger *ledger, struct values *held, const struct values *reading,
                         int64_t from_ms, int64_t now_ms);

// For a tick without a scan: what the last ones found stands for this stretch too.
void ledger_repeat_scans(struct ledger *ledger, int64_t from_ms, int64_t now_ms);

void ledger_count_task(struct ledger *ledger, uint32_t step_id, uint32_t task_id,
                       const struct values *totals, bool is_new);

// processes.c

// Sets `kept` for the `ranked` busiest, and then for the largest until twice as many are set.
// Returns -1 when memory runs out.
int processes_rank(const struct process *const *processes, size_t count, size_t ranked, bool *kept);

// Whether one of them may have work on other nodes.
bool processes_have_launcher(const struct process *processes, size_t count);

// Takes all the processes of a step, in order of pid.
void ledger_count_processes(struct ledger *ledger, const struct process *processes, size_t count);

// cores.c

// The kernel's counts for the CPUs of ledger_cores, in their order. A host can lose ticks, so a CPU
// was busy for its busy ticks' share of all its ticks. Without `all_ms`, none count as lost.
void ledger_count_cores(struct ledger *ledger, const uint64_t *busy_ms, const uint64_t *all_ms,
                        int64_t now_ms);

// gpus.c

struct gpu_sample gpu_sample_unknown(void);

// Lists a GPU that the job holds, measured or not. A new one was idle until then. NULL if there is
// no room.
struct ledger_gpu *ledger_hold_gpu(struct ledger *ledger, uint32_t index, int64_t idle_until_ms);

// While no step that can use the GPUs runs, they count as idle.
void ledger_watch_gpus(struct ledger *ledger, int64_t since_ms);
void ledger_unwatch_gpus(struct ledger *ledger, int64_t now_ms);

// The GPU's activity up to the ledger's last reading, if no step can use it meanwhile.
struct activity ledger_gpu_activity(const struct ledger *ledger, const struct ledger_gpu *gpu);

// The time since each GPU's last sample is missed.
void ledger_miss_gpus(struct ledger *ledger, int64_t now_ms);

// What the sample does not cover of the time since the GPU's last one is missed.
void ledger_count_gpu(struct ledger *ledger, struct ledger_gpu *gpu,
                      const struct gpu_sample *sample, int64_t now_ms);
