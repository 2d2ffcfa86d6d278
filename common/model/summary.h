// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of one run. The job's output, the store and jobeff-query all get them from here.
#pragma once

#include "common/model/details.h"

// Numbers are doubles so that NAN can stand for "not measured", and spreads through arithmetic.
// Times are Unix seconds. Unknown text is NULL; all text is valid UTF-8.

enum coverage {
    COVERAGE_NONE,    // not heard from
    COVERAGE_SO_FAR,  // its epilog has not reported, so more may come
    COVERAGE_CUT_OFF, // its readings stop while a step ran, or it rebooted
    COVERAGE_WHOLE,
};

struct node_summary {
    const char *name;
    double cpus, core_count, cpu_allocated_seconds, cpu_efficiency, cpu_average_hertz;
    double memory_allocated_bytes, memory_efficiency, memory_average_bytes;
    double first_oom_time, last_oom_time;
    double step_count; // without the extern step
    double steps_cut, tasks_cut;
    bool processes_cut, complete;
    struct values totals;
    struct list gpus;
    struct list steps, processes, cores; // empty until summarize_details

    enum coverage coverage;
    bool is_closed;
    const char *omission;       // why a node that did report is not measured, or NULL
    double cpu_covered_seconds; // the allocated CPU time that the readings cover
    Report *const *reports;
    size_t report_count, ledger_count; // a report that is no ledger is a closing
};

struct omission {
    const char *text; // what is not measured, and why
    bool is_main;
};

struct summary {
    double job_id, array_job_id, array_task_id, het_job_id, het_job_offset, attempt, uid;
    const char *cluster, *user, *group, *account, *partition, *qos, *name, *comment;
    const char *work_dir, *stdout_path, *state, *node_list, *cancelled_by, *failed_node;
    double exit_code, signal, first_oom_time;
    double submit_time, start_time, end_time, last_reading_time;
    double elapsed_seconds, suspended_seconds, time_limit_seconds;
    double cpus, cpu_allocated_seconds, cpu_efficiency, cpu_average_hertz;
    double memory_allocated_bytes, memory_efficiency, memory_average_bytes;
    double gpu_count, gpu_utilization, gpu_energy_joules;
    bool time_unlimited, resized, memory_peak_is_estimate, complete;
    struct values totals; // summed over the nodes that were measured

    bool has_record;
    double cpu_covered_seconds, memory_covered_bytes; // what the efficiencies are fractions of
    struct node_summary *nodes;                       // by name
    size_t node_count;
    size_t gpus_measured;
    struct omission *not_measured;
    size_t not_measured_count;
};

// A run without a record that has been silent this long is UNKNOWN.
#define SILENCE_MS HOUR_MS

// So is one whose record has not followed its end within this time.
#define RECORD_DELAY_MS MINUTE_MS

// The run must hold a record or a report. The summary points into it, and into the arena. NULL
// when memory runs out.
struct summary *summarize(struct arena *arena, const Run *run, int64_t now_ms);

// Whether the job has yet to end.
bool summary_is_live(const struct summary *summary);

// What the attempts of one job add up to.
struct attempts {
    size_t count;
    const struct summary *oldest;
    double elapsed_seconds, cpu_seconds, cpu_allocated_seconds, cpu_efficiency;
};

// Adds up summaries[index] and the other attempts of its job, in a list that is newest first.
struct attempts attempts_total(struct summary *const *summaries, size_t count, size_t index);
