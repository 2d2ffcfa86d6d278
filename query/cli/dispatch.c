// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/dispatch.h"

#include "query/admin/admin.h"
#include "query/views/views.h"

static const struct {
    view_fn *show;
    const char *page_title;
} views[] = {
    [VIEW_JOB] = {view_job, "Jobs"},
    [VIEW_LIST] = {view_list, "Jobs"},
    [VIEW_ROLLUP] = {view_rollup, "Roll-up"},
    [VIEW_TOTALS] = {view_totals, "Totals"},
    [VIEW_COMPARE] = {view_compare, "Two runs"},
    [VIEW_SEFF] = {view_seff, NULL},
    [VIEW_COLUMNS] = {view_columns, NULL},
    [VIEW_PROMETHEUS] = {view_prometheus, NULL},
};

static struct output *open_output(const struct options *options)
{
    struct arena *arena = options->arena;
    struct page_setup page = {views[options->view].page_title, options->view != VIEW_JOB,
                              options->link};

    if (!options->as_page)
        return output_open_text(arena);
    if (options->view == VIEW_JOB && options->job_count == 1)
        page.title =
            must(arena_printf(arena, "Job %s", format_name(arena, options->jobs->as_typed)));
    return output_open_html(arena, page);
}

int dispatch(const struct source *source)
{
    const struct options *options = source->options;

    if (options->view == VIEW_CHECK)
        return view_check(source);
    if (options->view == VIEW_FLUSH)
        return view_flush(source);

    struct output *out = open_output(options);
    int status = views[options->view].show(source, out);
    output_close(out);
    return status;
}
