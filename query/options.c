// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/options.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/parse.h"
#include "common/report/format.h"
#include "common/settings.h"

static const char help[] =
    "Usage: jobeff-query [OPTION...] JOBID...\n"
    "Shows what a Slurm job really used. A JOBID is 123, 123_4 or 123+1.\n"
    "\n"
    "      --json         print JSON\n"
    "      --series       add each node's time series\n"
    "      --db FILE      read a store directly, instead of asking the collector\n"
    "      --config FILE  take the settings from FILE, not " SETTINGS_FILE "\n"
    "  -h, --help         show this text\n"
    "  -V, --version      show the version\n"
    "\n"
    "Exit status: 0 found, 1 no such job, 2 bad usage, 3 the store cannot be reached.\n";

static _Noreturn void leave_with_hint(void)
{
    fputs("Try 'jobeff-query --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static int parse_job_id(const char *text, Query *query)
{
    if (scan_uint32(&text, &query->job_id) < 0)
        return -1;
    query->has_array_task_id = *text == '_';
    query->has_het_job_offset = *text == '+';
    if (query->has_array_task_id)
        return parse_uint32(text + 1, &query->array_task_id);
    if (query->has_het_job_offset)
        return parse_uint32(text + 1, &query->het_job_offset);
    return *text ? -1 : 0;
}

static void parse_jobs(struct options *options, struct arena *arena, char **words, size_t count)
{
    if (count == 0) {
        warnx("which job? Give a job id");
        leave_with_hint();
    }
    if (!(options->jobs = arena_array(arena, count, sizeof *options->jobs)))
        err(EXIT_UNREACHABLE, NULL);
    for (; options->job_count < count; options->job_count++) {
        struct wanted_job *job = &options->jobs[options->job_count];
        *job = (struct wanted_job){words[options->job_count], QUERY__INIT};
        SET_FIELD(&job->query, series, options->series);
        SET_FIELD(&job->query, details, options->json);
        if (parse_job_id(job->as_typed, &job->query) < 0) {
            warnx("'%s' is not a job id such as 123, 123_4 or 123+1",
                  format_printable(arena, job->as_typed, false, 60));
            leave_with_hint();
        }
    }
}

void options_parse(struct options *options, struct arena *arena, int argc, char **argv)
{
    enum { JSON = 256, SERIES, DB, CONFIG };
    static const struct option known[] = {
        {"json", no_argument, NULL, JSON},
        {"series", no_argument, NULL, SERIES},
        {"db", required_argument, NULL, DB},
        {"config", required_argument, NULL, CONFIG},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };

    *options = (struct options){0};
    for (int option; (option = getopt_long(argc, argv, "hV", known, NULL)) != -1;) {
        switch (option) {
        case JSON:
            options->json = true;
            break;
        case SERIES:
            options->series = true;
            break;
        case DB:
            options->db = optarg;
            break;
        case CONFIG:
            options->config = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            exit(EXIT_FOUND);
        case 'V':
            puts("jobeff-query " PACKAGE_VERSION);
            exit(EXIT_FOUND);
        default:
            leave_with_hint();
        }
    }
    parse_jobs(options, arena, argv + optind, (size_t)(argc - optind));
}
