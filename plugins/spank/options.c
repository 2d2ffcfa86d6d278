// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/options.h"

#include <stdio.h>

#include "common/config/job_settings.h"

static char chosen[OPTION_COUNT][32];

static int take_option(int option, const char *value, int remote)
{
    int64_t ms;
    enum summary_place place;
    bool is_interval = option == OPTION_INTERVAL;

    if (value && (is_interval ? parse_interval(value, &ms, sizeof ms)
                              : parse_place(value, &place, sizeof place))) {
        snprintf(chosen[option], sizeof chosen[option], "%s", value);
        return 0;
    }
    // A slip is refused at submission, as with Slurm's own options. On a node it stops nothing.
    if (remote)
        return 0;
    slurm_error("jobeff: '%s' cannot be '%.60s'; it takes %s", is_interval ? "interval" : "summary",
                value ? value : "", is_interval ? INTERVAL_FORM : PLACE_FORM);
    return -1;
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

const char *options_chosen(enum job_option option)
{
    return *chosen[option] ? chosen[option] : NULL;
}
