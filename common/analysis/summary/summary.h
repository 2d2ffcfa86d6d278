// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of one run. The job's output, the store and jobeff-query all get them from here.
#pragma once

#include "common/analysis/summary/details.h"
#include "common/analysis/summary/failed_step.h"
#include "common/analysis/summary/job_request.h"
#include "common/analysis/summary/programs.h"
#include "common/analysis/summary/recent.h"

// Numbers are doubles so that NAN can stand for "not measured", and spreads through arithmetic.
// Times are Unix seconds. Unknown text is NULL; all text is valid UTF-8.

enum coverage {
    COVERAGE_NONE,    // the node has no usable readings
    COVERAGE_SO_FAR,  // its epilog has not reported, so more may come
    COVERAGE_CUT_OFF, // its readings of some step stop before that ended, or it rebooted
    COVERAGE_WHOLE,
};

// A report is a node's message. It holds either the readings of one ledger or, if it is a closing,
// only the news that the node's epilog ran.
struct node_summary {
    const char *name;
    double cpus, core_count, cpu_allocated_seconds, cpu_efficiency, cpu_average_hertz;
    double cpu_peak_cores, cpu_unused_seconds, cpu_taken_seconds;
    double cpu_measured_seconds; // the allocated CPU time that the readings cover
    double memory_allocated_bytes, memory_efficiency, memory_average_bytes;
    double memory_unused_byte_seconds;
    double gpu_allocated_seconds, gpu_measured_seconds, gpu_unused_seconds;
    double first_oom_time, last_oom_time;
    const char *oom_victim;
    double step_count; // without the extern step
    double steps_cut, tasks_cut;
    bool processes_cut, complete;
    struct values totals;
    struct sampling sampling;
    struct list gpus, ranks, variables;
    struct list steps, processes, programs, libraries, cores; // empty until summarize_lists

    enum coverage coverage;
    bool was_read_to_the_end; // although it is cut off: only a lost step's readings stop early
    bool is_closed;
    bool has_unread_gpus; // that only its epilog names, and that the job may have used
    const char *omission; // why a node that did report is not measured, or NULL
    double measured_seconds;
    double read_seconds;            // from each ledger's start to its last reading
    struct values latest;           // gauges, while a step runs
    const Profile *profile;         // of the ledger with the most CPU time; may be NULL
    const Environment *environment; // may be NULL
    Report *const *reports;
    size_t report_count, ledger_count; // the other reports are closings
};

struct omission {
    const char *text; // what is not measured, and why
    bool is_main;
};

// What the attempts of one job add up to.
struct attempts {
    size_t earlier, later;
    double elapsed_seconds, cpu_seconds, cpu_allocated_seconds, cpu_efficiency;
};

struct summary {
    double job_id, array_job_id, array_task_id, array_task_count, het_job_id, het_job_offset,
        attempt, uid, gid;
    const char *cluster, *user, *group, *account, *partition, *qos, *name, *comment;
    const char *work_dir, *stdout_path, *state, *node_list, *cancelled_by, *failed_node, *tres;
    const char *oom_victim, *script, *program, *modules;
    double cpus_requested;
    double exit_code, signal, first_oom_time;
    double submit_time, start_time, end_time, last_reading_time;
    double elapsed_seconds, suspended_seconds, overhead_seconds, time_limit_seconds;
    double nodes_held, cpus, cpu_allocated_seconds, cpu_efficiency, cpu_average_hertz;
    double cpu_peak_cores, cpu_measured_seconds, cpu_unused_seconds;
    double memory_allocated_bytes, memory_efficiency, memory_average_bytes;
    double memory_unused_byte_seconds;
    double gpu_count, gpu_utilization, gpu_memory_efficiency, gpu_energy_joules;
    double gpu_allocated_seconds, gpu_measured_seconds, gpu_unused_seconds;
    double gpu_efforts[GPU_EFFORTS];
    bool time_unlimited, resized, memory_peak_is_estimate, gpu_utilization_is_estimate, complete;
    struct values totals; // summed over the nodes that were measured
    struct sampling sampling;
    struct recent_figures recent;

    bool has_record, is_batch;
    bool
        is_among_clusters; // its id alone could mean another cluster's job; set by whoever shows it
    struct job_request request;
    struct attempts attempts;
    struct failed_step failed_step;
    Namesake *const *namesakes;
    size_t namesake_count;
    double memory_measured_bytes; // what memory_efficiency is a fraction of
    struct node_summary *nodes;   // by name
    size_t node_count;
    size_t gpus_measured;
    struct omission *not_measured;
    size_t not_measured_count;
};

// A run without a record that has been silent this long is UNKNOWN.
#define SILENCE_MS HOUR_MS

// So is a run whose record has not arrived this long after its end.
#define RECORD_DELAY_MS MINUTE_MS

// The run must hold a record or a report. The summary points into it, and into the arena. NULL
// when memory runs out.
struct summary *summarize(struct arena *arena, const Run *run, int64_t now_ms);

// How far a run's elapsed time is behind the clock: 0 unless it is RUNNING and was read recently.
double seconds_behind(const struct summary *summary, double now);

// Moves a running job's elapsed and allocated time on to now, and drops recent figures that are
// stale. What was measured stays as it is, so work out the advice first.
void summary_catch_up(struct summary *summary, double now);

static inline double node_total(const struct node_summary *node, enum metric metric)
{
    return values_shown(&node->totals, metric);
}

// Whether the job has yet to end.
bool summary_is_live(const struct summary *summary);

bool summary_state_is(const struct summary *summary, const char *state);

// Whether it ran to its end, with exit code 0, no failed step and nothing killed.
bool summary_succeeded(const struct summary *summary);

// Whether it ended with an error of its own: the script's, or a step's that the script went past.
bool summary_has_error(const struct summary *summary);

// Whether Slurm ended it: at its time limit, on a cancel, or the like.
bool summary_was_ended_by_slurm(const struct summary *summary);

// Whether its failed step was a cause, and did not follow from that or from an OOM kill.
bool summary_step_failed_by_itself(const struct summary *summary);

// Slurm looks for jobs to warn twice a minute, and would rather be early than late.
#define WARNING_EARLY_SECONDS 60
// Whether the signal of --signal ended it, or one of its steps, shortly before its time limit.
bool summary_died_of_warning(const struct summary *summary);
// Whether it did, or Slurm ended it at that limit.
bool summary_ran_out_of_time(const struct summary *summary);
// Whether it was requeued, or lived on after its warning signal. Such a job is probably meant to
// reach its time limit, and its last attempt is short.
bool summary_saves_checkpoints(const struct summary *summary);

// Whether some GPU was busy, or may have been between readings. Such a job's idle CPUs do not count
// as unused.
bool summary_is_gpu_work(const struct summary *summary);

// Whether the memory peak is only an upper bound, and so is shown as "at most".
bool summary_peak_is_bound(const struct summary *summary);

// The most hardware threads per core on any of its nodes; 1 if unknown.
double summary_threads_per_core(const struct summary *summary);

// The first node on which a process was killed for lack of memory, or NULL.
const struct node_summary *summary_oom_node(const struct summary *summary);

// Whether the job's memory on the node came close to its allocation. An OOM kill without that was
// at a step's own limit, or because the whole node ran out.
bool node_reached_memory_limit(const struct node_summary *node);

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here
#define FOR_EACH_NODE(each, summary)                                                               \
    for (struct node_summary *each = (summary)->nodes;                                             \
         (each) < (summary)->nodes + (summary)->node_count; (each)++)
#define FOR_EACH_GPU(each, node)                                                                   \
    for (struct gpu_summary *each = (node)->gpus.items;                                            \
         (each) && (each) < (struct gpu_summary *)(node)->gpus.items + (node)->gpus.count;         \
         (each)++)
// NOLINTEND(bugprone-macro-parentheses)
