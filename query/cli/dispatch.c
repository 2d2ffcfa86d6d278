// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/dispatch.h"

#include "query/admin/admin.h"
#include "query/base/comma_list.h"
#include "query/base/die.h"
#include "query/source/clusters.h"
#include "query/views/views.h"

static const struct {
    view_fn *show;
    const char *page_title;
} views[] = {
    [VIEW_JOB] = {view_job, "Jobs"},
    [VIEW_LIST] = {view_list, "Jobs"},
    [VIEW_ROLLUP] = {view_rollup, "Roll-up"},
    [VIEW_TOTALS] = {view_totals, NULL},
    [VIEW_COMPARE] = {view_compare, "Runs side by side"},
    [VIEW_SEFF] = {view_seff, NULL},
    [VIEW_COLUMNS] = {view_columns, NULL},
    [VIEW_ACCESS] = {view_access, NULL},
    [VIEW_PROMETHEUS] = {view_prometheus, NULL},
    [VIEW_FIX] = {view_fix, NULL},
    [VIEW_HINT] = {view_hint, NULL},
};

static struct output *open_output(const struct source *source)
{
    const struct options *options = source->options;
    struct arena *arena = options->arena;
    struct page_setup page = {views[options->view].page_title, options->view != VIEW_JOB,
                              // A link has only an id, which would not tell the cluster.
                              options->link && !clusters_are_several(source) ? options->link
                                                                             : NULL};

    if (!options->as_page)
        return output_open_text(arena);
    if (options->view == VIEW_JOB && options->job_count == 1)
        page.title =
            must(arena_printf(arena, "Job %s", format_name(arena, options->jobs->as_typed)));
    if (options->view == VIEW_TOTALS)
        page.title = options->shows_sick_nodes ? "Sick nodes" : "Use and waste";
    return output_open_html(arena, page);
}

// These would mix the clusters' jobs up, or could not keep their order.
static void refuse_for_several_clusters(const struct source *source)
{
    const struct options *options = source->options;
    enum view view = options->view;
    bool are_ids_clear = view == VIEW_COMPARE;

    for (size_t i = 0; i < options->job_count; i++)
        are_ids_clear &= options->jobs[i].id.cluster != NULL;
    if (view == VIEW_TOTALS && list_has(options->totals_by, "node") && clusters_are_several(source))
        refuse(NULL,
               "nodes of several clusters may have the same names; choose one cluster with -M");
    if (view == VIEW_LIST || view == VIEW_TOTALS || view == VIEW_COLUMNS || view == VIEW_ACCESS ||
        are_ids_clear || !clusters_are_several(source))
        return;
    if (view != VIEW_JOB && view != VIEW_ROLLUP)
        refuse(NULL,
               "--seff, --compare, --fix and --prometheus take one cluster; name it with -M, or as "
               "in '123;NAME'");
    if (options->format == FORMAT_CSV)
        refuse(NULL,
               "over several clusters, CSV is for lists and totals, which can tell them apart");
    if (options->sort || (options->limit > 0 && !options->is_bare))
        refuse(NULL, "over several clusters, --sort and --limit are for lists and totals; -o makes "
                     "a list of JSON");
}

int dispatch(const struct source *source)
{
    const struct options *options = source->options;

    if (options->view == VIEW_CHECK)
        return view_check(source);
    if (options->view == VIEW_FLUSH)
        return view_flush(source);

    refuse_for_several_clusters(source);

    struct output *out = open_output(source);
    int status = views[options->view].show(source, out);
    output_close(out);
    return status;
}
