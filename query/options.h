// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query's command line.
#pragma once

#include "common/arena.h"
#include "common/model/messages.pb-c.h"

enum exit_status { EXIT_FOUND, EXIT_NO_SUCH_JOB, EXIT_USAGE, EXIT_UNREACHABLE };

struct wanted_job {
    const char *as_typed;
    Query query;
};

struct options {
    bool json, series;
    const char *db, *config;
    struct wanted_job *jobs;
    size_t job_count;
};

// Exits after --help, --version and bad usage.
void options_parse(struct options *options, struct arena *arena, int argc, char **argv);
