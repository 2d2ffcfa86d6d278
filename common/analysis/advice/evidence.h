// SPDX-License-Identifier: GPL-2.0-or-later
// What the rules look at, beyond a summary's own figures. NAN stands for unknown, and fails every
// comparison, so a rule does not fire without its evidence.
#pragma once

#include <math.h>

#include "common/analysis/summary/extra_cpus.h"
#include "common/analysis/summary/format.h"
#include "common/config/habits.h"

#define SLICES 96

struct evidence {
    struct arena *arena;
    const struct summary *summary;
    uint32_t fired; // a RULE_BIT for each rule before this one that fired

    bool is_all_measured; // every node was measured
    bool was_never_used;  // an allocation without a script, in which nothing ran
    double cores;         // physical ones, on the nodes that were measured
    double threads_per_core;
    double busy_nodes;
    enum extra_cpus extra_cpus; // `cores` leaves those out
    struct habits habits;       // of all nodes

    // The number of busy CPUs in each equal slice of the time from the first reading to the last.
    double slices[SLICES], slice_seconds;
    bool has_slices;
    bool has_shape; // the slices come from enough readings to tell one phase from another
};

// The result points to the summary and the arena, which must outlast it.
struct evidence evidence_gather(struct arena *arena, const struct summary *summary);

// The share of a node's time that a metric of seconds makes up.
static inline double node_share(const struct node_summary *node, enum metric metric)
{
    return node->measured_seconds > 0 ? node_total(node, metric) / node->measured_seconds : NAN;
}

// Whether the node ran a step, or processes that were adopted from ssh.
bool node_worked(const struct node_summary *node);

// Shares of the run in which nothing was busy: at its start, at its end, and in all.
double evidence_idle_start(const struct evidence *evidence);
double evidence_idle_tail(const struct evidence *evidence);
double evidence_idle(const struct evidence *evidence);

// Whether some node read or wrote heavily for a quarter of its time.
bool evidence_moved_much_data(const struct evidence *evidence);

// Whether nearly all of its CPU time was in MPI, and it did not succeed.
bool evidence_suggests_deadlock(const struct evidence *evidence);

// "00:01:09 (95% of the run)", for that share of the slices. The percentage is of the elapsed time.
struct text evidence_stretch(const struct evidence *evidence, double share);

// Sets the highest memory reading in each quarter of the node's run. Returns false if there are too
// few readings.
bool node_memory_quarters(const struct node_summary *node, double quarters[4]);

// " on n2" in a job of several nodes, else nothing.
const char *evidence_place(const struct evidence *evidence, const struct node_summary *node);
