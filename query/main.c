// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-query: shows what Slurm jobs really used.
#include <err.h>
#include <errno.h>
#include <string.h>

#include "common/config/plugstack.h"
#include "query/base/die.h"
#include "query/cli/dispatch.h"
#include "query/cli/parse.h"
#include "query/cli/watch.h"
#include "query/output/backlog.h"
#include "query/output/terminal.h"
#include "query/source/configless.h"

static void complain(const char *message)
{
    warnx("%s", message);
}

// --check finds and explains errors in the settings itself.
static void ignore(const char *message)
{
    (void)message;
}

int main(int argc, char **argv)
{
    static struct arena arena;
    struct options options;
    struct settings settings;
    const struct source source = {&options, &settings};

    if (strcmp(program_invocation_short_name, "seff") == 0)
        options_parse_as_seff(&options, &arena, argc, argv);
    else
        options_parse(&options, &arena, argc, argv);
    complain_fn *tell = options.view == VIEW_CHECK ? ignore : complain;
    if (options.watch_ms == 0)
        site_read_once();
    settings_load(&settings, options.config, tell);
    if (!options.config && !options.db && options.view != VIEW_COLUMNS) {
        plugstack_add_collector(&settings, tell);
        configless_ask_controller(&settings);
    }
    terminal_open();
    if (options.watch_ms == 0)
        backlog_begin();

    int status = options.watch_ms > 0 ? watch(&source) : dispatch(&source);
    if (backlog_finish() < 0) {
        warn("cannot write the output");
        status = EXIT_UNREACHABLE;
    }
    arena_free(&arena);
    return status;
}
