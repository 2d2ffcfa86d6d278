// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/views.h"

view_fn *view_of(enum view view)
{
    static view_fn *const views[] = {
        [VIEW_JOB] = view_job,         [VIEW_LIST] = view_list,       [VIEW_ROLLUP] = view_rollup,
        [VIEW_TOTALS] = view_totals,   [VIEW_COMPARE] = view_compare, [VIEW_SEFF] = view_seff,
        [VIEW_COLUMNS] = view_columns, [VIEW_FLUSH] = flush_spools,
    };
    return views[view];
}
