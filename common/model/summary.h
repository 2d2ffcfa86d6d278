// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of one run. The job's output, the store and jobeff-query all get them from here.
#pragma once

#include "common/model/ledger.h"

// Numbers are doubles so that NAN can stand for "not measured", and spreads through arithmetic.
// Times are Unix seconds. Unknown text is NULL; all text is valid UTF-8.

enum coverage {
    COVERAGE_NONE,    // not heard from
    COVERAGE_SO_FAR,  // its epilog has not reported, so more may come
    COVERAGE_CUT_OFF, // a step was still running at its last reading
    COVERAGE_WHOLE,
};

struct node_summary {
    const char *name;
    double cpus, cpu_allocated_seconds, cpu_efficiency;
    double memory_allocated_bytes, memory_efficiency;
    double steps; // how many started here, without the extern step
    bool complete;
    struct values totals;

    enum coverage coverage;
    double cpu_covered_seconds; // the allocated CPU time that the readings cover
    Report *const *reports;
    size_t report_count, ledger_count; // a report that is no ledger is a closing
};

struct summary {
    double job_id, array_job_id, array_task_id, het_job_id, het_job_offset, attempt, uid;
    const char *cluster, *user, *group, *account, *partition, *qos, *name, *comment;
    const char *work_dir, *stdout_path, *state, *node_list;
    double exit_code, signal;
    double submit_time, start_time, end_time, last_reading_time;
    double elapsed_seconds, suspended_seconds, time_limit_seconds;
    double cpus, cpu_allocated_seconds, cpu_efficiency;
    double memory_allocated_bytes, memory_efficiency;
    bool time_unlimited, resized, memory_peak_is_estimate, complete;
    struct values totals; // summed over the nodes that were measured

    bool has_record;
    double cpu_covered_seconds, memory_covered_bytes; // what the efficiencies are fractions of
    struct node_summary *nodes;                       // by name
    size_t node_count;
    const char **not_measured; // reasons
    size_t not_measured_count;
};

// A run without a record that has been silent this long is UNKNOWN.
#define SILENCE_MS HOUR_MS

// So is one whose record has not followed its end within this time.
#define RECORD_DELAY_MS MINUTE_MS

// The run must hold a record or a report. The summary points into it, and into the arena. NULL
// when memory runs out.
struct summary *summarize(struct arena *arena, const Run *run, int64_t now_ms);

// What the attempts of one job add up to.
struct attempts {
    size_t count;
    const struct summary *oldest;
    double elapsed_seconds, cpu_seconds, cpu_allocated_seconds, cpu_efficiency;
};

// Adds up summaries[index] and the other attempts of its job, in a list that is newest first.
struct attempts attempts_total(struct summary *const *summaries, size_t count, size_t index);
