// SPDX-License-Identifier: GPL-2.0-or-later
// The chosen jobs, grouped by Snakemake rule, Nextflow process or name.
#include <err.h>

#include "query/views/groups/rollup.h"
#include "query/views/period.h"
#include "query/views/views.h"

int view_rollup(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    struct rollup rollup = {.limits = source->settings->advice,
                            .grouping = options->by_plain_name ? BY_NAME : BY_WORKFLOW};
    Query query = source_query(source);
    size_t count = source_each_run(source, &query, rollup_add, &rollup);
    int status = EXIT_FOUND;

    if (options->workflow) {
        if (count > 0 && rollup_print_for(&rollup, options->workflow) == 0) {
            warnx("none of those jobs is named as %s names its own; see --rollup in the manual",
                  options->workflow);
            status = EXIT_NO_SUCH_JOB;
        }
    } else if (options->format == FORMAT_JSON) {
        struct json_answer answer = {.list = "groups"};
        json_t *groups = rollup_json(&rollup);
        for (size_t i = 0; i < json_array_size(groups); i++)
            json_answer_add(&answer, json_incref(json_array_get(groups, i)));
        json_answer_end(&answer, NULL);
        json_decref(groups);
    } else if (options->format == FORMAT_CSV) {
        rollup_csv(&rollup, !options->no_header);
    } else {
        if (out->is_page && count > 0)
            show_period(out, query.filter);
        rollup_show(out, &rollup);
    }
    rollup_free(&rollup);
    return count > 0 ? status : source_no_match(source, NULL);
}
