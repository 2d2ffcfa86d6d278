// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/total_formulas.h"

// An average over the GPU time for which it is known. Clusters are merged by those hours.
// clang-format off
#define EFFORT_SUMS(name)                                                                          \
    {name "_sum", "sum(share * gpu_measured_seconds * " name ")"},                                 \
    {name "_known", "sum(CASE WHEN " name " NOT NULL THEN share * gpu_measured_seconds END)"}
// clang-format on
#define EFFORT_TOTALS(name)                                                                        \
    {name, "sum(" name "_sum) / sum(" name "_known)", NULL},                                       \
    {                                                                                              \
        name "_hours", HOURS(name "_known"), NULL                                                  \
    }

// A run counts in the period in which it ended, and its hours in those in which they passed.
// clang-format off
#define LOSS_SUMS(name, end)                                                                       \
    {name "_runs", "count(CASE WHEN bad_end = " end " AND ends_here THEN 1 END)"},                 \
    {name "_held", "total(CASE bad_end WHEN " end " THEN share * cpu_allocated_seconds END)"}
// clang-format on

// `share` is the part of a run's time that lies in the period, and `cpu_share` that of its CPU
// time. `with_overhead` adds the time around a batch script, which is not missing any readings.
const struct sum total_sums[] = {
    {"first_runs", "sum(begins_here)"},
    {"cpu_held", "sum(share * cpu_allocated_seconds)"},
    {"cpu_measured", "sum(share * cpu_measured_seconds)"},
    {"cpu_covered", "sum(share * cpu_measured_seconds * with_overhead)"},
    {"cpu_used", "sum(cpu_share * cpu_seconds)"},
    {"cpu_unused",
     "sum(cpu_unused_seconds / max(cpu_unused(cpu_measured_seconds, cpu_seconds), 1e-9)"
     " * (share * cpu_measured_seconds - cpu_share * cpu_seconds))"},
    {"cpu_waiting", "sum(cpu_share * waiting_seconds)"},
    {"gpu_held", "sum(share * gpu_allocated_seconds)"},
    {"gpu_covered", "sum(share * gpu_measured_seconds * with_overhead)"},
    {"gpu_unused", "sum(share * gpu_unused_seconds)"},
    {"gpu_used", "sum(share * (gpu_measured_seconds - gpu_unused_seconds))"},
    EFFORT_SUMS("gpu_sm_activity"),
    EFFORT_SUMS("gpu_sm_occupancy"),
    EFFORT_SUMS("gpu_tensor_activity"),
    EFFORT_SUMS("gpu_memory_bandwidth"),
    {"memory_held", "sum(share * memory_byte_seconds)"},
    {"memory_unused", "sum(share * memory_unused_byte_seconds)"},
    {"time_unused", "sum(spare_seconds)"},
    LOSS_SUMS("failed", FAILED),
    LOSS_SUMS("timeout", TIMED_OUT),
    LOSS_SUMS("oom", OOM_KILLED),
    {"gpu_lost", "total(CASE WHEN bad_end THEN share * gpu_allocated_seconds END)"},
    {NULL, NULL},
};

// A run is robbed as for the rule cpu_taken at its defaults.
const struct sum node_sums[] = {
    {"taken", "sum(share * cpu_taken_seconds)"},
    {"taken_known", "sum(CASE WHEN cpu_taken_seconds NOT NULL THEN share * node_seconds END)"},
    {"robbed_runs",
     "count(CASE WHEN node_seconds >= 20 AND cpu_taken_seconds >= 0.25 * node_seconds THEN 1 END)"},
    {"stalled", "sum(share * io_stall_seconds)"},
    {"stalled_known", "sum(CASE WHEN io_stall_seconds NOT NULL THEN share * node_seconds END)"},
    {"lost_runs", "count(CASE WHEN has_failed AND ends_here THEN 1 END)"},
    {NULL, NULL},
};

#define HOURS(seconds) "sum(" seconds ") / 3600"
#define NOT_MEASURED(kind) "round(max(1 - total(" kind "_covered) / sum(" kind "_held), 0), 12)"

const struct formula total_formulas[] = {
    {"runs", "sum(runs)", NULL},
    {"core_hours", HOURS("cpu_held"), NULL},
    {"core_hours_not_measured", NOT_MEASURED("cpu"), NULL},
    {"measured_core_hours", HOURS("cpu_measured"), NULL}, // for adding up several clusters
    {"first_runs", "sum(first_runs)", NULL},              // likewise
    {"cpu_efficiency", "sum(cpu_used) / sum(cpu_measured)", NULL},
    {"used_core_hours", HOURS("cpu_used"), NULL},
    {"unused_core_hours", "max(" HOURS("cpu_unused") ", 0)", NULL},
    {"waiting_core_hours", HOURS("cpu_waiting"), NULL},
    {"gpu_hours", "nullif(" HOURS("gpu_held") ", 0)", NULL},
    {"gpu_hours_not_measured", NOT_MEASURED("gpu"), NULL},
    {"used_gpu_hours", HOURS("gpu_used"), NULL},
    {"unused_gpu_hours", HOURS("gpu_unused"), NULL},
    EFFORT_TOTALS("gpu_sm_activity"),
    EFFORT_TOTALS("gpu_sm_occupancy"),
    EFFORT_TOTALS("gpu_tensor_activity"),
    EFFORT_TOTALS("gpu_memory_bandwidth"),
    {"memory_gib_hours", HOURS("memory_held") " / (1 << 30)", NULL},
    {"unused_memory_gib_hours", HOURS("memory_unused") " / (1 << 30)", NULL},
    {"unused_time_limit_hours", HOURS("time_unused"), NULL},
    {"failed_runs", "sum(failed_runs)", NULL},
    {"timeout_runs", "sum(timeout_runs)", NULL},
    {"oom_runs", "sum(oom_runs)", NULL},
    {"failed_core_hours", HOURS("failed_held"), NULL},
    {"timeout_core_hours", HOURS("timeout_held"), NULL},
    {"oom_core_hours", HOURS("oom_held"), NULL},
    {"lost_core_hours", HOURS("failed_held + timeout_held + oom_held"), NULL},
    {"lost_gpu_hours", "CASE WHEN sum(gpu_held) > 0 THEN " HOURS("gpu_lost") " END", NULL},
    {NULL, NULL, NULL},
};

#define IS_ROBBED "sum(robbed_runs) >= 3 OR sum(taken) >= max(0.2 * sum(taken_known), 10)"

// The columns that the sums lack are those of comparisons.c.
const struct formula node_formulas[] = {
    {"cpu_taken", "sum(taken) / sum(taken_known)", NULL},
    {"io_stall", "sum(stalled) / sum(stalled_known)", NULL},
    {"node_failure_runs", "sum(lost_runs)", NULL},
    {"compared_runs", "total(compared_runs)", NULL},
    {"slow_runs", "sum(slow_runs)", NULL},
    {"run_time_ratio", "max(run_time_ratio)", NULL},
    {"alarm",
     "substr(nullif(CASE WHEN " IS_ROBBED
     " THEN ', CPU taken' ELSE '' END || ifnull(max(signs), '')"
     " || CASE WHEN sum(lost_runs) > 0 THEN ', went down' ELSE '' END, ''), 3)",
     NULL},
    {NULL, NULL, NULL},
};
