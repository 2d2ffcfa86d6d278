// SPDX-License-Identifier: GPL-2.0-or-later
// What the user asked for. cli/ fills it in from the command line.
#pragma once

#include <string.h>

#include "common/util/arena.h"
#include "common/wire/messages.pb-c.h"
#include "query/base/calendar.h"

// A job id from the command line. The ranges of 123_[1-2,4] are one each, and share `as_typed`.
struct wanted_job {
    const char *as_typed;
    JobId id;
    const char *step; // from 123.batch, or NULL
};

enum view {
    VIEW_JOB,
    VIEW_LIST,
    VIEW_ROLLUP,
    VIEW_TOTALS,
    VIEW_COMPARE,
    VIEW_SEFF,
    VIEW_COLUMNS,
    VIEW_ACCESS,
    VIEW_PROMETHEUS,
    VIEW_FIX, // also for --flags
    VIEW_HINT,
    VIEW_CHECK,
    VIEW_FLUSH
};
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

// What the view of one job can add.
enum part {
    PART_NODES,
    PART_STEPS,
    PART_TASKS,
    PART_CORES,
    PART_PROCESSES,
    PART_PROGRAMS,
    PART_GPUS,
    PART_COUNTERS,
    PART_SERIES,
    PART_PLOT
};

#define SIZE_UNITS "KMGTP"

#define PART_BIT(part) (1U << (part))

static inline bool filter_is_of_running(const Filter *filter)
{
    return filter->n_states == 1 && strcmp(filter->states[0], "RUNNING") == 0;
}

struct options {
    struct arena *arena;
    enum view view;
    bool is_view_given;
    enum format format;
    bool as_page;     // --html; the format is then FORMAT_TEXT
    const char *link; // what comes before a job's id in a page's links, or NULL
    const char *db, *config;
    const char *clusters; // from -M, or NULL

    struct wanted_job *jobs;
    size_t job_count;
    Filter filter; // with the defaults, and the job ids
    bool is_bare;  // nothing was chosen, so only the latest jobs are listed
    bool has_many_users;
    bool has_start; // -S was given
    bool means_own; // no user was named, so it is the caller
    uint32_t limit; // 0 for none

    unsigned parts;    // a PART_BIT for each
    const char *plots; // NULL for the usual ones
    double from, to;   // seconds from the job's start; NAN for its start and end
    const char *columns, *sort;
    const char *totals_by;      // the keys' fields, with commas between them
    enum calendar_unit step;    // the key of time among those
    bool shows_sick_nodes;      // the totals are by node then
    const char *where, *having; // as typed, for people to read; NULL for none
    Condition **row_conditions; // those on the rows of totals; the filter has the others
    size_t row_condition_count;
    bool no_header, by_plain_name, seff_debug;
    const char *delimiter; // from -P or -p, or NULL; the format is then FORMAT_TEXT
    bool ends_with_delimiter;
    char unit;          // one of SIZE_UNITS, or 0
    const char *script; // to fix, or NULL
    bool as_flags;
    const char *workflow; // from --for, or NULL
    int64_t watch_ms;     // 0 to show it once
};
