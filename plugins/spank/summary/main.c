// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-summary UID GID SETTINGS COLLECTOR UNHEARD: as that user, works out the summary of the
// encoded Run on standard input, and appends it to standard output. SETTINGS is the file of the
// settings, COLLECTOR its host, and UNHEARD says why the other nodes could not be asked; each may
// be empty. The agent starts it.
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/analysis/text/block.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "plugins/spank/summary/append.h"
#include "plugins/spank/summary/idle_nodes.h"

static int become(const char *user, const char *group, struct failure *failure)
{
    uint32_t uid, gid;

    if (parse_uint32(user, &uid) < 0 || parse_uint32(group, &gid) < 0)
        return FAIL(failure, "jobeff-agent starts this, at the end of a batch job");
    // A slurmd that is not root runs only its own user's jobs.
    if (geteuid() != 0 && geteuid() == uid)
        return 0;
    return setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0
               ? FAIL(failure, "cannot become uid %u: %m", uid)
               : 0;
}

static Run *read_run(struct arena *arena)
{
    struct stat input;
    const void *bytes =
        fstat(STDIN_FILENO, &input) < 0
            ? MAP_FAILED
            : mmap(NULL, (size_t)input.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    Run *run = bytes == MAP_FAILED
                   ? NULL
                   : arena_unpack(arena, &run__descriptor, bytes, (size_t)input.st_size);

    return run && run->n_records + run->n_reports > 0 ? run : NULL;
}

static int write_summary(const struct settings *settings, const char *unheard,
                         struct failure *failure)
{
    static struct arena arena;
    Run *run = read_run(&arena);

    if (run && !unheard)
        close_idle_nodes(&arena, run);

    struct summary *summary = run ? summarize(&arena, run, wall_ms()) : NULL;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = summary ? open_memstream(&text, &size) : NULL;

    if (!stream)
        return FAIL(failure, "the readings cannot be decoded");
    summary->is_among_clusters = settings->collector_count > 1;
    text_block(stream, summary, unheard, settings);
    int status =
        fclose(stream) == 0 ? append_text(STDOUT_FILENO, text, failure) : FAIL(failure, "%m");
    free(text);
    // A file server gets the text on closing, which must come before the job is seen to end.
    return status == 0 && close(STDOUT_FILENO) < 0 ? FAIL(failure, "%m") : status;
}

int main(int argc, char **argv)
{
    static struct settings settings;
    struct failure failure;

    signal(SIGXFSZ, SIG_IGN);
    // Users need not be able to read the settings.
    settings_load(&settings, argc == 6 && *argv[3] ? argv[3] : NULL, NULL);
    snprintf(settings.collector.host, sizeof settings.collector.host, "%s",
             argc == 6 ? argv[4] : "");
    if (become(argc == 6 ? argv[1] : "", argc == 6 ? argv[2] : "", &failure) == 0 &&
        write_summary(&settings, *argv[5] ? argv[5] : NULL, &failure) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", failure.text);
    return EXIT_FAILURE;
}
