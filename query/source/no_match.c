// SPDX-License-Identifier: GPL-2.0-or-later
// Says why an answer is empty.
#include <err.h>
#include <time.h>
#include <unistd.h>

#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/source/source.h"

// A collector of the first release does not tell.
static bool is_sight_known;
static Sight sight;

void source_note_sight(Sight told)
{
    sight = is_sight_known ? MIN(sight, told) : told;
    is_sight_known = true;
}

Sight source_sight(const struct source *source)
{
    return source->options->db ? SIGHT__ALL_JOBS : sight;
}

static bool sees_all(const struct options *options)
{
    return options->db || (is_sight_known && sight == SIGHT__ALL_JOBS);
}

static bool asks_for_others(const Filter *filter)
{
    return filter->n_uids != 1 || filter->uids[0] != getuid();
}

// Such as "jobs with that name and that state".
static const char *jobs_asked_for(const struct options *options)
{
    const Filter *filter = &options->filter;
    const struct {
        size_t count;
        const char *noun;
    } filters[] = {{filter->n_names + filter->n_name_patterns, "name"},
                   {filter->n_states, "state"},
                   {filter->n_partitions, "partition"},
                   {filter->n_accounts, "account"},
                   {filter->n_qos, "QOS"},
                   {filter->n_groups + filter->n_gids, "group"},
                   {filter->n_nodes, "node"},
                   {filter->n_work_dirs, "folder"}};
    const char *text = options->means_own ? "jobs of your own" : "jobs", *link = "with";

    for (size_t i = 0; i < LENGTH(filters); i++) {
        if (filters[i].count > 0) {
            text = must(arena_printf(options->arena, "%s %s that %s", text, link, filters[i].noun));
            link = "and";
        }
    }
    if (options->where)
        text =
            must(arena_printf(options->arena, "%s %s %s", text, link,
                              format_printable(options->arena, options->where, false, SIZE_MAX)));
    if (options->having)
        text = must(arena_printf(options->arena, "row with %s, of the %s",
                                 format_printable(options->arena, options->having, false, SIZE_MAX),
                                 text));
    return text;
}

static void explain_list(const struct options *options)
{
    const Filter *filter = &options->filter;
    const struct text since = format_local_time((double)filter->since);
    const char *jobs = jobs_asked_for(options);

    if (filter->n_users > 0 && filter->n_uids == 0)
        warnx("there is no user '%s'", format_name(options->arena, filter->users[0]));
    else if (filter->n_groups > 0 && filter->n_gids == 0)
        warnx("there is no group '%s'", format_name(options->arena, filter->groups[0]));
    else if (filter->since > time(NULL))
        warnx("no jobs since %s, which is in the future", since.chars);
    else if (is_sight_known && !sees_all(options) && asks_for_others(filter) && filter->n_uids > 0)
        warnx("you are not permitted to see other users' jobs%s",
              sight == SIGHT__SOME_ACCOUNTS ? ", except in your accounts, and none of those match"
                                            : "");
    else if (is_sight_known && !sees_all(options) && asks_for_others(filter))
        warnx("no %s since %s, among those that you are permitted to see", jobs, since.chars);
    else if (options->means_own && is_sight_known && sight != SIGHT__OWN_JOBS)
        warnx("no %s since %s; try -a for other users'", jobs, since.chars);
    else
        warnx("no %s since %s%s", jobs, since.chars,
              options->has_start ? "" : "; -S DATE looks further back");
}

int source_no_match(const struct source *source, const struct wanted_job *job)
{
    const struct options *options = source->options;
    const char *whose = sees_all(options) ? "" : ", or is not yours";

    if (job)
        warnx("no job %s: it is unknown, has not started or has only just started%s",
              format_name(options->arena, job->as_typed), whose);
    else if (options->job_count > 0)
        warnx("no such job: each is unknown, has not started or does not match%s", whose);
    else
        explain_list(options);
    return EXIT_NO_SUCH_JOB;
}

struct search {
    const struct options *options;
    bool *is_found; // for each of its jobs
};

enum { JOB_ID, ARRAY_ID, TASK_ID, HET_ID, HET_OFFSET };

// As the store's filter does.
static bool names(const JobId *id, const struct cell *cells)
{
    double task = cells[TASK_ID].number;

    if (id->has_het_job_offset)
        return cells[HET_ID].number == id->id && cells[HET_OFFSET].number == id->het_job_offset;
    if (id->has_first_task)
        return cells[ARRAY_ID].number == id->id && task >= id->first_task && task <= id->last_task;
    return cells[JOB_ID].number == id->id || cells[ARRAY_ID].number == id->id ||
           cells[HET_ID].number == id->id;
}

static void tick_off(void *context, const struct cell *cells)
{
    const struct search *search = context;

    for (size_t i = 0; i < search->options->job_count; i++)
        search->is_found[i] = search->is_found[i] || names(&search->options->jobs[i].id, cells);
}

int source_check_ids(const struct source *source)
{
    static char job[] = "job_id", array[] = "array_job_id", task[] = "array_task_id",
                het[] = "het_job_id", offset[] = "het_job_offset";
    const struct options *options = source->options;
    struct search search = {options,
                            must(arena_array(options->arena, options->job_count, sizeof(bool)))};
    char *fields[] = {job, array, task, het, offset};
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    int status = EXIT_FOUND;

    filter.jobs = options->filter.jobs;
    filter.n_jobs = options->filter.n_jobs;
    query.filter = &filter;
    query.fields = fields;
    query.n_fields = LENGTH(fields);
    source_each_row(source, &query, tick_off, &search);
    // The ranges in one pair of brackets are one id.
    for (size_t first = 0, next = 0; first < options->job_count; first = next) {
        bool is_found = false;
        for (; next < options->job_count &&
               options->jobs[next].as_typed == options->jobs[first].as_typed;
             next++)
            is_found |= search.is_found[next];
        status = is_found ? status : source_no_match(source, &options->jobs[first]);
    }
    return status;
}
