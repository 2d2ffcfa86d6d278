// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views/views.h"

#include "query/admin/admin.h"
#include "query/output/html.h"

int view_chosen(const struct source *source)
{
    static view_fn *const views[] = {
        [VIEW_JOB] = view_job,
        [VIEW_LIST] = view_list,
        [VIEW_ROLLUP] = view_rollup,
        [VIEW_TOTALS] = view_totals,
        [VIEW_COMPARE] = view_compare,
        [VIEW_SEFF] = view_seff,
        [VIEW_COLUMNS] = view_columns,
        [VIEW_FLUSH] = view_flush,
        [VIEW_PROMETHEUS] = view_prometheus,
        [VIEW_CHECK] = view_check,
    };
    const struct options *options = source->options;

    if (options->as_page)
        page_open(options);
    int status = views[options->view](source);
    if (options->as_page)
        page_close();
    return status;
}
