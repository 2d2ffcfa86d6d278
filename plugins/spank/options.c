// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/options.h"

#include <stdio.h>
#include <string.h>

#include "plugins/spank/log.h"

enum job_option { OPTION_INTERVAL, OPTION_SUMMARY, OPTION_COUNT };

static const char *const keys[OPTION_COUNT] = {"interval", "summary"};
static char chosen[OPTION_COUNT][32];

static int take_option(int option, const char *value, int remote)
{
    struct settings trial;
    struct failure failure;

    settings_default(&trial);
    if (settings_set(&trial, keys[option], value, &failure) == 0) {
        snprintf(chosen[option], sizeof chosen[option], "%s", value);
        return 0;
    }
    // A slip is refused at submission, as with Slurm's own options. On a node it stops nothing.
    if (!remote)
        log_error(failure.text);
    return remote ? 0 : -1;
}

void options_register(spank_t spank)
{
    static struct spank_option options[OPTION_COUNT] = {
        {"jobeff-interval", "SECONDS", "Time between jobeff's readings of this job.", 1,
         OPTION_INTERVAL, take_option},
        {"jobeff-summary", "auto|stdout|stderr|off", "Where jobeff appends a batch job's summary.",
         1, OPTION_SUMMARY, take_option},
    };
    for (size_t i = 0; spank_context() != S_CTX_SLURMD && i < OPTION_COUNT; i++)
        spank_option_register(spank, &options[i]);
}

static const char *value_after(const char *argument, const char *prefix)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

void options_load_settings(struct settings *settings, int argc, char **argv, complain_fn *complain)
{
    const char *path = NULL;
    struct failure failure;

    for (int i = 0; i < argc; i++)
        if (value_after(argv[i], "config="))
            path = value_after(argv[i], "config=");
    settings_load(settings, path, complain);

    for (int i = 0; i < argc; i++) {
        const char *interval = value_after(argv[i], "interval=");
        if (value_after(argv[i], "config=") ||
            (interval && settings_set(settings, "interval", interval, &failure) == 0))
            continue;
        if (!interval)
            failure_describe(&failure, "unknown argument '%s'; use interval=S or config=FILE",
                             argv[i]);
        failure_describe(&failure, "plugstack.conf: %s", failure.text);
        complain(failure.text);
    }
}

void options_apply(spank_t spank, struct settings *settings)
{
    char place[32];
    struct failure failure;

    if (spank_getenv(spank, "JOBEFF_SUMMARY", place, sizeof place) == ESPANK_SUCCESS && *place &&
        settings_set(settings, "summary", place, &failure) < 0)
        log_quietly("JOBEFF_SUMMARY is ignored: it takes auto, stdout, stderr or off");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (*chosen[i])
            settings_set(settings, keys[i], chosen[i], &failure);
    settings->interval_ms = MAX(settings->interval_ms, settings->min_interval_ms);
}
