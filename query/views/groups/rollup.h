// SPDX-License-Identifier: GPL-2.0-or-later
// Sorts runs into groups, such as an array's tasks. A group has its members' states, the spread of
// their figures, and one request that fits them all.
#pragma once

#include "common/analysis/advice/group.h"
#include "common/analysis/advice/scaling.h"
#include "common/analysis/summary/job_name.h"
#include "common/util/buffer.h"
#include "query/output/json.h"
#include "query/output/output.h"
#include "query/source/result.h"

enum grouping { BY_ARRAY, BY_NAME, BY_WORKFLOW, ALL_AS_ONE };

enum figure {
    ELAPSED,
    CPU_EFFICIENCY,
    PEAK_CORES,
    MEMORY_PEAK,
    MEMORY_EFFICIENCY,
    GPU_UTILIZATION,
    FIGURE_COUNT
};

struct figure_info {
    const char *label, *field;
    struct text (*format)(double value);
};
extern const struct figure_info figures[FIGURE_COUNT];

struct group_member {
    const char *job, *state;
    double figures[FIGURE_COUNT];
    int trouble;       // the higher, the worse its ending
    const char *cause; // of its failure, or NULL
    double task_id, cpus, gpus;
    bool has_succeeded;
};

// What the members of one size need.
struct sized_need {
    double cpus, gpus;
    struct group_need need;
};

#define STATES_MAX 16

struct job_group {
    const char *kind, *name; // such as "Snakemake rule" and "align"
    const char *user, *job_name;
    const char *cluster; // empty unless the site has several
    double uid;
    size_t generation;       // counts the arrays that had the same id
    double submit_time;      // of an array; NAN until a first attempt is added
    double task_count;       // that an array was submitted with; 0 if unknown
    bool has_cancelled_rest; // tasks that never started, of which Slurm makes one record
    struct buffer members;   // of struct group_member: each job's latest attempt
    struct {
        const char *name;
        size_t count;
    } states[STATES_MAX];
    size_t notes[RULE_COUNT], running;
    double cpu_seconds, cpu_measured_seconds, cpu_unused_seconds;
    double cpu_waiting_seconds; // NAN until a member has the figure
    struct group_need need;
    struct buffer sizes; // of struct sized_need; only where runs may be trials of sizes
};

// Set the first two members, and zero the rest.
struct rollup {
    const struct rule_limits *limits;
    enum grouping grouping;
    size_t runs;
    struct arena arena;
    void *index;
    struct buffer groups; // of struct job_group *
};

// Whether some array has tasks of which nothing is known.
bool rollup_lacks_tasks(struct rollup *rollup);

// Adds a run to its group. It is a run_fn, whose context is the struct rollup.
void rollup_add(void *rollup, const struct run_result *run);

// Frees the groups, and leaves the rollup ready for more runs.
void rollup_free(struct rollup *rollup);

// Returns the groups, with the most unused CPU time first.
struct job_group *const *rollup_groups(struct rollup *rollup, size_t *count);

enum { LEAST, MEDIAN, NINTH_DECILE, MOST, SPREAD_COUNT };

// Over the members that have the figure. All are NAN if none has.
void group_spread(const struct job_group *group, enum figure figure, double spread[SPREAD_COUNT]);

#define WORST_MAX 7

struct worst {
    const struct group_member *member;
    const char *why;
};

// Picks some failures, and the members with the idlest GPUs, the most memory, the longest run time
// and the lowest CPU efficiency. Returns how many it picked.
size_t group_worst(const struct job_group *group, struct worst worst[WORST_MAX]);

static inline size_t group_size(const struct job_group *group)
{
    return group->members.size / sizeof(struct group_member);
}

// proposal.c

// The need from which a group's request comes. That is all its members', unless they look like the
// same work on several sizes, and a smaller one is the one to pick. Then there are steps of
// scaling.
struct proposal {
    const struct group_need *need;
    struct scaling scaling;
};
struct proposal group_proposal(struct rollup *rollup, const struct job_group *group);

// NULL unless a run of that size has succeeded.
const struct group_need *group_need_of_size(const struct job_group *group,
                                            const struct scaling *scaling, double size);

// The request as one line of options, or NULL if there is none.
const char *need_request_line(struct rollup *rollup, const struct group_need *need);
const char *group_request_line(struct rollup *rollup, const struct job_group *group);

// A table of the sizes, and which to pick.
void show_scaling(struct output *out, const struct scaling *scaling);

// "Look first at the notes...", if members have notes on likely mistakes.
void text_group_notes(struct text_writer *out, struct arena *arena, const struct job_group *group);

// Why the proposal may be too small for some members, if it may.
void text_group_doubts(struct text_writer *out, const struct job_group *group,
                       const struct proposal *proposal);

// failed_tasks.c

// An array's failed tasks, by their cause with the most common first, and all of them. Tasks are
// listed as --array takes them.
struct failed_tasks {
    struct task_failure {
        const char *cause, *tasks;
        size_t count;
    } * causes;
    size_t count;
    const char *all; // NULL if there are none
};
struct failed_tasks group_failed_tasks(struct arena *arena, const struct job_group *group);

// workflows.c: prints the requests as the settings of "snakemake" or "nextflow". Returns how many
// rules or processes it found.
size_t rollup_print_for(struct rollup *rollup, const char *workflow);

// All groups, in each format. rollup_json returns a new array.
void rollup_show(struct output *out, struct rollup *rollup);
json_t *rollup_json(struct rollup *rollup);
void rollup_csv(struct rollup *rollup, bool with_header);
