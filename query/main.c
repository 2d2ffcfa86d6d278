// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query: shows what a Slurm job really used.
#include <err.h>
#include <locale.h>
#include <stdio.h>

#include "query/source.h"
#include "query/views.h"

static void complain(const char *message)
{
    warnx("%s", message);
}

static enum exit_status find_jobs(const struct options *options, const struct settings *settings,
                                  struct found *found)
{
    enum exit_status status = EXIT_FOUND;
    struct failure failure;

    for (struct wanted_job *job = options->jobs; job < options->jobs + options->job_count; job++) {
        const Reply *reply = source_ask(settings, options->db, &job->query, found->arena, &failure);
        if (!reply) {
            complain(failure.text);
            return EXIT_UNREACHABLE;
        }
        found_add(found, reply);
        if (reply->n_runs == 0) {
            warnx("no job %s: it is unknown, has not started or has only just started%s",
                  job->as_typed, options->db ? "" : ", or is not yours");
            status = EXIT_NO_SUCH_JOB;
        }
    }
    return status;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct found found = {.arena = &arena};
    struct options options;
    struct settings settings;

    setlocale(LC_CTYPE, "");
    options_parse(&options, &arena, argc, argv);
    settings_load(&settings, options.config, complain);

    enum exit_status status = find_jobs(&options, &settings, &found);
    if (status != EXIT_UNREACHABLE && options.json)
        view_json(&found, &options);
    else if (status != EXIT_UNREACHABLE)
        view_text(&found, &options, &settings);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        warn("cannot write the output");
        status = EXIT_UNREACHABLE;
    }
    buffer_free(&found.runs);
    arena_free(&arena);
    return (int)status;
}
