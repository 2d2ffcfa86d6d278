// SPDX-License-Identifier: GPL-2.0-or-later
// Tells a sick node from bad luck. A run is bad only beside the same job's runs on other nodes, and
// a node is sick only if it has more bad runs than chance explains.
#pragma once

#include "common/util/base.h"

// A run's value for each: its run time, the share of that in which it waited for I/O, and 1 or 0.
enum sign { SIGN_SLOW, SIGN_STALLED, SIGN_FAILED, SIGN_COUNT };

struct sign_tally {
    size_t runs, bad_runs;
    uint32_t bad_uid; // the owner of the last bad run
    // Bad runs may be those with larger input. This is set once something speaks against that.
    bool is_the_nodes_doing;
    double trials, observed, expected; // the evidence, in runs
};

// Zeroed to begin with.
struct node_signs {
    struct sign_tally tallies[SIGN_COUNT];
    double log_ratios; // of each run's time to the geometric mean elsewhere, added up
};

struct compared_run {
    struct node_signs *node;
    uint32_t uid;
    int64_t start_time, end_time;
    double order;              // in which the job's runs were submitted
    double cpu_stall;          // the share of its time in which it waited for a CPU, or NAN
    double values[SIGN_COUNT]; // NAN where it tells nothing
};

// Adds the runs of one job to the signs of their nodes. Returns -1 when memory runs out.
int node_signs_compare(const struct compared_run *runs, size_t count);

// `node_count` is how many nodes are judged, since each is a chance for a false alarm.
bool sign_is_beyond_chance(const struct sign_tally *tally, size_t node_count);

// Run time here / elsewhere, as a geometric mean. NAN if no run was compared.
double node_signs_run_time_ratio(const struct node_signs *signs);
