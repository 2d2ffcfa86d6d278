// SPDX-License-Identifier: GPL-2.0-or-later
// The views. Each asks the source its own question, shows the answer, and returns the exit status.
// What people read goes to `out`; CSV, JSON and other programs' formats go to standard output.
#pragma once

#include "query/base/die.h"
#include "query/output/output.h"
#include "query/source/source.h"

// Under --watch, view_job returns this when the job has ended and its figures are final.
#define EXIT_JOB_ENDED 4

typedef int view_fn(const struct source *source, struct output *out);

view_fn view_job, view_list, view_list_page, view_columns, view_rollup, view_totals, view_compare,
    view_seff, view_prometheus, view_fix, view_hint, view_access;
