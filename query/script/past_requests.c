// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/script/past_requests.h"

#include <math.h>
#include <string.h>

#include "query/script/spelling.h"

// A file server's clock may be ahead.
#define CLOCK_SLACK_SECONDS 5

// For memory and time, 0 asks for all that there is.
static double amount_of(enum slurm_option option, const char *value)
{
    double number = value_number(option, value);

    return number == 0 && (option_is_memory(option) || option == OPT_TIME) ? INFINITY : number;
}

static double number_of(enum slurm_option option, const struct text *typed)
{
    const char *equals = strchr(typed->chars, '=');

    return equals ? amount_of(option, equals + 1) : NAN;
}

struct past_requests past_requests_none(void)
{
    struct past_requests past = {.from_outside = 0};

    for (enum slurm_option option = 0; option < OPT_COUNT; option++)
        past.most[option] = NAN;
    return past;
}

void past_requests_add(struct past_requests *past, const struct summary *run)
{
    const struct job_request *request = &run->request;
    struct changes given = {.count = 0};
    double *most = past->most;

    changes_add_kept(&given, request);
    for (const struct change *each = given.list; each < given.list + given.count; each++)
        most[each->option] = fmax(most[each->option], number_of(each->option, &each->old));
    if (request_gives(request, OPT_TIME))
        most[OPT_TIME] =
            fmax(most[OPT_TIME],
                 request->time_seconds > 0 ? 60 * ceil(request->time_seconds / 60) : INFINITY);
    // Of a request that was not typed, any option may have been given.
    for (enum slurm_option option = 0; option <= OPT_TIME; option++)
        if (request->source != REQUEST_TYPED && !request_gives(request, option))
            most[option] = INFINITY;
    past->from_outside |= request->on_command_line | request->from_environment;
    past->has_failure |= !summary_succeeded(run) && !summary_is_live(run);
    past->last_submit_time = fmax(past->last_submit_time, run->submit_time);
}

bool change_lowers(const struct past_requests *past, const struct change *change)
{
    double had = past->most[change->option];

    return change_is_real(change) &&
           (isfinite(had) ? !(number_of(change->option, &change->new) > had) : !past->has_failure);
}

const struct directive *raised_since(const struct past_requests *past,
                                     const struct batch_script *script, const struct change *change)
{
    const struct directive *line = script ? batch_script_counterpart(script, change->option) : NULL;

    if (!line || change->option > OPT_TIME)
        return NULL;
    double value = amount_of(line->option, line->value);
    bool was_overridden = past->from_outside & OPT_BIT(change->option);
    if (isnan(value) || value <= past->most[line->option] ||
        (line->option == change->option && !(value > number_of(change->option, &change->new))))
        return NULL;
    return was_overridden && (change_lowers(past, change) || !change_is_real(change)) ? NULL : line;
}

bool edited_since(const struct past_requests *past, const struct batch_script *script)
{
    return script->edit_time > past->last_submit_time + CLOCK_SLACK_SECONDS;
}
