// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of a node's summary: steps, tasks, processes, cores and GPUs. As in a summary, NAN
// stands for "not measured".
#pragma once

#include "common/metrics/cells.h"
#include "common/metrics/step_ids.h"
#include "common/wire/values.h"

struct list {
    void *items;
    size_t count;
};

struct task_summary {
    const char *step;
    double task, cpu_seconds, memory_peak_bytes;
};

struct step_summary {
    const char *step, *name;
    double start_time, end_time, elapsed_seconds, exit_code, signal;
    double cpu_seconds, cpu_user_seconds, cpu_system_seconds, memory_peak_bytes, oom_kills;
    bool lost;
    struct list tasks;
};

// A bucket of the series of a process or a core.
struct cpu_point {
    double owner; // the pid or the CPU's number
    double time, seconds, cpu_cores;
};

struct process_summary {
    const char *name, *step, *state, *allowed_cpus;
    double pid, start_time, last_seen_time, threads;
    double cpu_seconds, cpu_cores, resident_peak_bytes, virtual_peak_bytes;
    bool ended;
    struct list series;
};

struct core_summary {
    double cpu, busy_seconds, utilization;
    struct list series;
    double covered_seconds;
};

struct gpu_point {
    double gpu, time, seconds, utilization, memory_bytes, power_watts;
    double efforts[GPU_EFFORTS];
};

struct gpu_summary {
    const char *model, *uuid, *kind;
    double gpu, busy_seconds, utilization, memory_peak_bytes, memory_total_bytes;
    double power_average_watts, power_peak_watts, energy_joules;
    double efforts[GPU_EFFORTS]; // shares of the time that it was held, as utilization is
    bool utilization_is_estimate;
    struct list series;

    bool is_shared, is_slice;
    double covered_seconds;              // what utilization is a fraction of
    double sampled_seconds;              // while steps held it
    double missed_seconds, spot_seconds; // of that: without readings, and with single ones
    double energy_seconds;               // of that, with readings of power
    double unread_seconds;               // since the last reading, if a step still holds it
    double ahead_seconds;                // by which that is later than the node's last reading
    double effort_seconds[GPU_EFFORTS], effort_known_seconds;
    double memory_bytes; // at the last reading, if a step still holds it
};

struct variable_summary {
    const char *name, *value, *program;
};

// Whether a program used it, however little, or may have. Such a program would fail without it.
bool gpu_may_be_needed(const struct gpu_summary *gpu);

struct node_summary;
struct summary;

// These fill in the node's lists from its reports, and return -1 when memory runs out.

// Its GPUs, without their series. Utilization is a share of `covered_seconds`.
int summarize_gpus(struct arena *arena, struct node_summary *node, double covered_seconds);
int summarize_gpu_series(struct arena *arena, struct node_summary *node);

// Its steps, processes, programs, libraries and cores. The second adds the series of processes,
// cores and GPUs, which are many times larger: use it on a copy of one node at a time.
int summarize_lists(struct arena *arena, struct node_summary *node, const char *job_name);
int summarize_details(struct arena *arena, struct node_summary *node, const char *job_name);

// environment.c. The first sets the node's variables, and returns -1 when memory runs out. The
// second gives the node whose variables stand for the job's, or NULL.
int summarize_environment(struct arena *arena, struct node_summary *node);
const struct node_summary *summary_environment_node(const struct summary *summary);

// Its LOADEDMODULES, or NULL.
const char *summary_modules(const struct summary *summary);

// Sets the job's GPU figures, and its nodes' sums, from those of the GPUs. `complete` must be set
// already.
void summarize_job_gpus(struct summary *summary);

// Whether some of its GPUs were shared with other jobs.
bool summary_shares_gpus(const struct summary *summary);

// Whether the node's cores were so much busier than the job that others must have used them too.
bool cores_are_shared(const struct node_summary *node);

// cpu_taken.c. NAN if the job had no CPUs of its own there, or if that cannot be told.
double node_cpu_taken(const struct node_summary *node);

// Makes room for `count` items, none of them in use yet.
int list_reserve(struct arena *arena, struct list *list, size_t count, size_t size);
#define LIST_ADD(list, type) ((type *)(list)->items + (list)->count++)
