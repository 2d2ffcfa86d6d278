// SPDX-License-Identifier: GPL-2.0-or-later
// A line for each run, and the list of columns that it can have.
#include <string.h>

#include "query/source/clusters.h"
#include "query/views/rows.h"
#include "query/views/views.h"

// With no options, the list should fit a screen.
#define BARE_ROWS 20

#define USED "State,Elapsed,?TimeEff,NCPUS,CPUEff,?Waiting,ReqMem,MemEff,?GPUEff,?Idle,?Problem"
#define IN_USE                                                                                     \
    "State,Elapsed,NCPUS,CoresNow,CPUEff,?Waiting,ReqMem,MemNow,?GPUEff,?GPUsNow,?GPUIdle,Idle,?"  \
    "Problem"
#define FOR_PROGRAMS                                                                               \
    "JobID,Attempt,JobName,User,Account,Partition,State,ExitCode,Submit,Start,End,Elapsed,"        \
    "Timelimit,time_unlimited,NNodes,NCPUS,TotalCPU,CPUEff,ReqMem,MaxRSS,MemEff,GPUs,GPUEff"

struct listing {
    struct rows rows;
    size_t most;
};

static void add_row(void *context, const struct cell *cells)
{
    struct listing *listing = context;

    if (listing->rows.count < listing->most)
        rows_add(&listing->rows, cells);
}

static bool is_about_now(const struct options *options)
{
    return options->watch_ms > 0 || filter_is_of_running(&options->filter);
}

static const char *default_columns(const struct source *source)
{
    const struct options *options = source->options;
    const char *cluster = clusters_are_several(source) ? "Cluster," : "";

    if (options->format != FORMAT_TEXT)
        return must(
            arena_printf(options->arena, "%s" FOR_PROGRAMS "%s", cluster,
                         is_about_now(options) ? ",CoresNow,GPUsNow,MemNow,Idle,GPUIdle" : ""));
    return rows_widen_defaults(
        options,
        must(arena_printf(options->arena, "%sJobID,%sJobName,%s%s", cluster,
                          options->has_many_users ? "User," : "", options->as_page ? "Start," : "",
                          is_about_now(options) ? IN_USE : USED)));
}

int view_list(const struct source *source, struct output *out)
{
    const struct options *options = source->options;

    if (options->as_page && !options->no_header && !options->unit)
        return view_list_page(source, out);

    const char *defaults = default_columns(source);
    bool is_a_glance = options->is_bare && options->format == FORMAT_TEXT && !options->columns &&
                       !options->delimiter && !options->no_header && !options->as_page &&
                       options->limit == 0;
    struct listing listing = {
        rows_begin(out, options, columns_choose(options->arena, options->columns, defaults, false),
                   "jobs"),
        is_a_glance ? BARE_ROWS : SIZE_MAX};
    Query query = source_query(source);

    rows_ask(&listing.rows, &query);
    listing.rows.table.spare = options->columns ? NULL
                               : is_about_now(options)
                                   ? "State,ReqMem,Waiting,JobName,GPUEff,Elapsed,CPUEff"
                                   : "TimeEff,ReqMem,NCPUS,Elapsed,JobName,User";
    if (is_a_glance)
        SET_FIELD(&query, limit, BARE_ROWS + 1);
    size_t count = source_each_row(source, &query, add_row, &listing);
    rows_end(&listing.rows, NULL);
    if (count > listing.most)
        output_write(out, TEXT_PARAGRAPH,
                     "There are more. For all of the last week: jobeff-query -S 7d");
    return options->job_count > 1 && count > 0 ? source_check_ids(source)
           : count > 0                         ? EXIT_FOUND
                                               : source_no_match(source, NULL);
}

static void show_columns(struct output *out, const char *title, const struct column *column)
{
    struct table table = TABLE_OF(out, title, "In CSV and JSON", "Meaning");

    table.follows_text = column != job_columns;
    for (; column->names; column++)
        TABLE_ADD(&table,
                  format_text("%.*s", (int)strcspn(column->names, " "), column->names).chars,
                  column->field, column->help);
    table_finish(&table);
}

int view_columns(const struct source *source, struct output *out)
{
    (void)source;
    show_columns(out, "Of lists", job_columns);
    show_columns(out, "Keys of totals", key_columns);
    show_columns(out, "Of totals", total_columns);
    show_columns(out, "Of totals by node", node_columns);
    output_gap(out);
    output_write(out, TEXT_PARAGRAPH,
                 "A list also takes every plain field of a job's JSON, such as oom_kills. "
                 "JobName%%40 widens a name.");
    return EXIT_FOUND;
}
