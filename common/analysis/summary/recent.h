// SPDX-License-Identifier: GPL-2.0-or-later
// What a running job has done in its last minutes. Each figure needs fresh readings from all nodes
// that may be at work, so one that is silent never makes the job look idle.
#pragma once

struct recent_figures {
    double cpu_cores, gpus_busy, memory_bytes, idle_seconds, gpu_idle_seconds;
    double expiry_time; // after which they are stale
};

struct summary;

// Sets the summary's, from its nodes. All are NAN unless it is RUNNING.
void summarize_recent(struct summary *summary);

// Makes them NAN if they are stale.
void recent_expire(struct recent_figures *recent, double now);
