// SPDX-License-Identifier: GPL-2.0-or-later
// One word for whose jobs the caller may see, by which a portal chooses the views that it offers.
#include "query/views/views.h"

static void ignore(void *context, const struct cell *cells)
{
    (void)context;
    (void)cells;
}

// Every answer tells, so it asks for a job that cannot exist.
int view_access(const struct source *source, struct output *out)
{
    static const char *const words[] = {
        [SIGHT__OWN_JOBS] = "own", [SIGHT__SOME_ACCOUNTS] = "accounts", [SIGHT__ALL_JOBS] = "all"};
    static char field[] = "job_id", *fields[] = {field};
    JobId none = JOB_ID__INIT, *jobs = &none;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;

    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    query.fields = fields;
    query.n_fields = LENGTH(fields);
    source_each_row(source, &query, ignore, NULL);
    output_write(out, TEXT_LINE, "%s", words[MIN(source_sight(source), SIGHT__ALL_JOBS)]);
    return EXIT_FOUND;
}
