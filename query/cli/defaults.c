// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "query/base/die.h"
#include "query/source/options.h"

#define DEFAULT_PERIOD_SECONDS (7 * DAY_MS / SECOND_MS)

static bool is_repeat(const struct wanted_job *job, const struct wanted_job *earlier)
{
    const JobId *a = &job->id, *b = &earlier->id;
    bool is_within = !b->has_first_task || (a->has_first_task && a->first_task >= b->first_task &&
                                            a->last_task <= b->last_task);

    return a->id == b->id && is_within &&
           (a->first_task != a->last_task || a->has_first_task == b->has_first_task) &&
           a->has_het_job_offset == b->has_het_job_offset &&
           a->het_job_offset == b->het_job_offset && !job->step;
}

// squeue gives an array's id once for each of its tasks.
static size_t drop_repeats(struct wanted_job *jobs, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        size_t earlier = 0;
        while (earlier < kept && !is_repeat(&jobs[i], &jobs[earlier]))
            earlier++;
        if (earlier == kept)
            jobs[kept++] = jobs[i];
    }
    return kept;
}

static void take_jobs(struct options *options, struct buffer *jobs)
{
    Filter *filter = &options->filter;

    options->job_count = jobs->size / sizeof *options->jobs;
    if (options->view != VIEW_COMPARE)
        options->job_count = drop_repeats((struct wanted_job *)jobs->bytes, options->job_count);
    options->jobs = must(arena_array(options->arena, options->job_count, sizeof *options->jobs));
    filter->jobs = must(arena_array(options->arena, options->job_count, sizeof(void *)));
    for (; filter->n_jobs < options->job_count; filter->n_jobs++) {
        struct wanted_job *job = &options->jobs[filter->n_jobs];
        *job = ((const struct wanted_job *)jobs->bytes)[filter->n_jobs];
        filter->jobs[filter->n_jobs] = &job->id;
        if (job->step && options->view == VIEW_JOB && !options->columns && !options->parts)
            options->parts = PART_BIT(PART_STEPS);
    }
    buffer_free(jobs);
}

static bool means_a_list(const struct options *options, bool has_filter)
{
    if (options->columns)
        return true;
    if (options->is_view_given || options->parts || options->format == FORMAT_JSON ||
        (options->as_page && options->job_count > 0))
        return false;
    return options->job_count == 0 || has_filter || options->sort || options->limit > 0 ||
           options->format == FORMAT_CSV;
}

static void choose_defaults(struct options *options, bool all_users)
{
    Filter *filter = &options->filter;
    size_t named = filter->n_uids + filter->n_users;
    // As in sacct, root's default is everyone. So is that of totals, and of a store's file.
    bool means_own = !all_users && named == 0 && getuid() != 0 && !options->db &&
                     options->view != VIEW_TOTALS && options->job_count == 0;

    // As in sacct, RUNNING within a period means whatever ran then.
    for (size_t i = 0; (filter->has_since || filter->has_until) && i < filter->n_states; i++)
        if (strcmp(filter->states[i], "RUNNING") == 0)
            filter->n_states = 0;
    if (all_users)
        filter->n_uids = filter->n_users = 0;
    if (means_own) {
        filter->uids = must(arena_array(options->arena, 1, sizeof *filter->uids));
        filter->uids[filter->n_uids++] = getuid();
    }
    options->has_many_users = options->job_count == 0 && filter->n_uids + filter->n_users != 1;
    if (options->job_count == 0 && !filter->has_since && options->view != VIEW_PROMETHEUS)
        SET_FIELD(filter, since,
                  (filter->has_until ? filter->until : time(NULL)) - DEFAULT_PERIOD_SECONDS);
    // Details with no job chosen are those of the latest.
    if (options->is_bare && options->view == VIEW_JOB &&
        (options->parts || options->format == FORMAT_TEXT) && options->limit == 0)
        options->limit = 1;
}

static void refuse_conflicts(const struct options *options)
{
    const Filter *filter = &options->filter;
    enum view view = options->view;
    unsigned tables = options->parts & ~PART_BIT(PART_SERIES);
    bool is_text = options->format == FORMAT_TEXT;
    const struct {
        bool applies;
        const char *complaint;
    } conflicts[] = {
        {view == VIEW_COMPARE && options->job_count != 2, "--compare takes two job ids"},
        {view == VIEW_SEFF && options->job_count != 1, "--seff takes one job id"},
        {(view == VIEW_COMPARE || view == VIEW_SEFF) && !is_text,
         "--compare and --seff print only text"},
        {view == VIEW_PROMETHEUS &&
             (!is_text || options->watch_ms > 0 || filter->n_states > 0 ||
              options->parts & ~(PART_BIT(PART_CORES) | PART_BIT(PART_PROCESSES))),
         "--prometheus shows running jobs once, and can add only --cores and --processes"},
        {options->as_page && (!is_text || options->watch_ms > 0 || view >= VIEW_SEFF ||
                              options->parts & (PART_BIT(PART_PLOT) | PART_BIT(PART_SERIES))),
         "--html is for reports, lists, roll-ups, totals and comparisons, and has its own charts"},
        {options->link && !options->as_page, "--link is for --html"},
        {view != VIEW_JOB && view != VIEW_PROMETHEUS && options->parts,
         "--steps, --plot and the like belong to a job's report, not to a list"},
        {options->columns && view != VIEW_LIST && view != VIEW_TOTALS,
         "-o is for lists and totals"},
        {options->parts & PART_BIT(PART_PLOT) && !is_text,
         "--plot prints only text; --series has its data"},
        {options->format == FORMAT_CSV && tables & (tables - 1),
         "CSV holds one table: choose one of --nodes, --steps and the like"},
        {options->watch_ms > 0 && !is_text, "--watch prints only text"},
        {!(isnan(options->from) && isnan(options->to)) && !(options->as_page && view == VIEW_JOB) &&
             !(options->parts & (PART_BIT(PART_PLOT) | PART_BIT(PART_SERIES))),
         "--from and --to are for --plot, --series and --html; -S and -E choose jobs by date"},
        {options->from >= options->to, "--from must be before --to"},
        {filter->has_since && filter->has_until && filter->since >= filter->until,
         "-S must be before -E"},
    };

    for (size_t i = 0; i < LENGTH(conflicts); i++)
        if (conflicts[i].applies)
            refuse(NULL, conflicts[i].complaint);
}

void finish_options(struct options *options, struct buffer *jobs, bool has_filter, bool all_users)
{
    take_jobs(options, jobs);
    options->is_bare = !has_filter && options->job_count == 0;
    if (options->view == VIEW_JOB && means_a_list(options, has_filter))
        options->view = VIEW_LIST;
    // The JSON of a list has every field, unless columns are named.
    if (options->view == VIEW_LIST && options->format == FORMAT_JSON && !options->columns)
        options->view = VIEW_JOB;
    choose_defaults(options, all_users);
    refuse_conflicts(options);
}
