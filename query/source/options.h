// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's command line.
#pragma once

#include "query/cli/job_ids.h"

enum view {
    VIEW_JOB,
    VIEW_LIST,
    VIEW_ROLLUP,
    VIEW_TOTALS,
    VIEW_COMPARE,
    VIEW_SEFF,
    VIEW_COLUMNS,
    VIEW_PROMETHEUS,
    VIEW_CHECK,
    VIEW_FLUSH
};
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

// What a job's report can add.
enum part {
    PART_NODES,
    PART_STEPS,
    PART_TASKS,
    PART_CORES,
    PART_PROCESSES,
    PART_GPUS,
    PART_COUNTERS,
    PART_SERIES,
    PART_PLOT
};

#define PART_BIT(part) (1U << (part))

struct options {
    struct arena *arena;
    enum view view;
    bool is_view_given;
    enum format format;
    bool as_page;     // the text, as HTML
    const char *link; // what comes before a job's id in a page's links, or NULL
    const char *db, *config;

    struct wanted_job *jobs;
    size_t job_count;
    Filter filter; // with the defaults, and the job ids
    bool is_bare;  // nothing was chosen, so only the latest jobs are listed
    bool has_many_users;
    uint32_t limit; // 0 for none

    unsigned parts;    // a PART_BIT for each
    const char *plots; // NULL for the usual ones
    double from, to;   // seconds from the job's start; NAN for its start and end
    const char *columns, *sort, *totals_by;
    bool no_header, by_plain_name, seff_debug;
    int64_t watch_ms; // 0 to show it once
};

// Exits after --help, --version and bad usage.
void options_parse(struct options *options, struct arena *arena, int argc, char **argv);

// The same for a program that is called seff.
void options_parse_as_seff(struct options *options, struct arena *arena, int argc, char **argv);

// finish_options.c: works out the view and the defaults, and refuses what does not go together.
// `jobs` holds struct wanted_job, and is emptied.
void finish_options(struct options *options, struct buffer *jobs, bool has_filter, bool all_users);
