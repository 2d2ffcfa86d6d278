// SPDX-License-Identifier: GPL-2.0-or-later
// Where the CPU time went, from the samples of the nodes' CPUs. The cgroups tell how much time
// there was, and the samples share it out.
#pragma once

#include "common/analysis/summary/details.h"
#include "common/metrics/code_kinds.h"

// The name of the row that makes a table add up to the CPU time.
#define REST_NAME "(rest)"

// Fewer tell no shares.
#define SAMPLES_MIN 10

// A program or a library.
struct usage_summary {
    const char *name;
    double cpu_seconds, cpu_waiting_seconds;
};

struct rank_summary {
    double rank, cpu_seconds, cpu_waiting_seconds;
};

struct sampling {
    double count;                    // of samples; NAN if there are none
    double seconds;                  // the CPU time that they stand for
    double kind_seconds[CODE_KINDS]; // of that
    double waiting_seconds;          // NAN unless the samples are enough, and cover the CPU time
};

// The first sets the node's sampling and its ranks, and the second its programs and libraries, with
// the most time first. They return -1 when memory runs out.
int summarize_sampling(struct arena *arena, struct node_summary *node);
int summarize_programs(struct arena *arena, struct node_summary *node);

void summarize_job_sampling(struct summary *summary);

// Adds up the nodes' tables, which summarize_programs has filled in.
int summarize_job_programs(struct arena *arena, const struct summary *summary,
                           struct list *programs, struct list *libraries);

// The name of the program with the most samples, or else of the busiest process. NULL if there is
// neither, as in a run that came without its details.
const char *run_main_program(const Run *run);

// The share of the CPU time that was waiting, if it is large enough to stand beside the CPU figure.
// Otherwise NAN.
double large_waiting_share(double waiting_seconds, double cpu_seconds);
double summary_large_waiting(const struct summary *summary);

// The kind of runtime in which it waited most.
enum code_kind sampling_main_wait(const struct sampling *sampling);

// The error that chance leaves in a share from so many samples, 19 times in 20.
double share_error(double share, double samples);

// How the job's ranks compare.
struct rank_spread {
    size_t count;
    const struct rank_summary *least, *most; // by their share of waiting
    const struct rank_summary *busiest;      // by the time that it did not wait
    const struct rank_summary *idlest;       // by its CPU time
    double cpu_seconds, waiting_seconds;     // of all
    size_t waiters;                          // that waited for most of their time
};
struct rank_spread summary_rank_spread(const struct summary *summary);

static inline double rank_waiting_share(const struct rank_summary *rank)
{
    return rank->cpu_waiting_seconds / rank->cpu_seconds;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here
#define FOR_EACH_RANK(each, node)                                                                  \
    for (const struct rank_summary *each = (node)->ranks.items;                                    \
         (each) &&                                                                                 \
         (each) < (const struct rank_summary *)(node)->ranks.items + (node)->ranks.count;          \
         (each)++)
// NOLINTEND(bugprone-macro-parentheses)
