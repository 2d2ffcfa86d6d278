// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/defaults.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "query/base/die.h"

#define DEFAULT_PERIOD_SECONDS (7 * DAY_MS / SECOND_MS)
#define SCRIPT_PERIOD_SECONDS (30 * DAY_MS / SECOND_MS)

static bool means_a_list(const struct options *options, bool has_filter)
{
    if (options->columns || (options->delimiter && !options->is_view_given))
        return true;
    if (options->is_view_given || options->parts || options->format == FORMAT_JSON ||
        (options->as_page && options->job_count > 0))
        return false;
    return options->job_count == 0 || has_filter || options->sort || options->limit > 0 ||
           options->format == FORMAT_CSV || options->unit;
}

// Totals by day, week or month begin with a whole one.
static int64_t default_start(const struct options *options, int64_t until)
{
    static const int earlier[] = {[DAYS] = 14, [WEEKS] = 8, [MONTHS] = 3};

    if (options->step != NO_UNIT)
        return calendar_start(options->step, until - 1, -earlier[options->step]);
    return until - (options->view == VIEW_FIX || options->view == VIEW_HINT
                        ? SCRIPT_PERIOD_SECONDS
                        : DEFAULT_PERIOD_SECONDS);
}

static void choose_defaults(struct options *options, bool all_users)
{
    Filter *filter = &options->filter;
    size_t named = filter->n_uids + filter->n_users;
    // As in sacct, root's default is everyone. So is that of totals, and of a store's file.
    options->means_own = !all_users && named == 0 &&
                         (getuid() != 0 || options->view == VIEW_HINT) && !options->db &&
                         options->view != VIEW_TOTALS && options->job_count == 0;

    // As in sacct, RUNNING within a period means whatever ran then.
    for (size_t i = 0; (filter->has_since || filter->has_until) && i < filter->n_states; i++)
        if (strcmp(filter->states[i], "RUNNING") == 0)
            filter->n_states = 0;
    if (all_users)
        filter->n_uids = filter->n_users = 0;
    if (options->means_own) {
        filter->uids = must(arena_array(options->arena, 1, sizeof *filter->uids));
        filter->uids[filter->n_uids++] = getuid();
    }
    options->has_many_users = options->job_count == 0 && filter->n_uids + filter->n_users != 1;
    options->has_start = filter->has_since;
    if ((options->job_count == 0 || options->step != NO_UNIT) && !filter->has_since &&
        options->view != VIEW_PROMETHEUS)
        SET_FIELD(filter, since,
                  default_start(options, filter->has_until ? filter->until : time(NULL)));
    // With no job chosen, --steps and the like show the latest job.
    if (options->is_bare && options->view == VIEW_JOB &&
        (options->parts || options->format == FORMAT_TEXT) && options->limit == 0)
        options->limit = 1;
}

void options_apply_defaults(struct options *options, bool has_filter, bool all_users)
{
    options->is_bare = !has_filter && options->job_count == 0;
    if (options->view == VIEW_JOB && means_a_list(options, has_filter))
        options->view = VIEW_LIST;
    // The JSON of a list has every field, unless columns are named.
    if (options->view == VIEW_LIST && options->format == FORMAT_JSON && !options->columns)
        options->view = VIEW_JOB;
    choose_defaults(options, all_users);
}
