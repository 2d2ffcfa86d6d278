// SPDX-License-Identifier: GPL-2.0-or-later
// Each view asks its own question, prints to standard output, and returns the exit status.
#pragma once

#include "query/base/die.h"
#include "query/source/source.h"

// Only between --watch and the view that it shows: nothing more will change.
#define EXIT_JOB_ENDED 4

typedef int view_fn(const struct source *source);

view_fn view_job, view_list, view_columns, view_rollup, view_totals, view_compare, view_seff;

view_fn view_prometheus;

// The one that the options ask for.
view_fn view_chosen;

// Shows the view again and again, until the job has ended or the user leaves.
int watch(const struct source *source, view_fn *view);
