// SPDX-License-Identifier: GPL-2.0-or-later
// The periods of totals, and how a run's CPU time is split among them.
#pragma once

#include "common/store/question.h"

struct periods {
    struct store *store;
    Period *const *list; // the query's, or else its whole time as one
    size_t count;
    int64_t longest_seconds;
    Period whole, *whole_pointer;

    int64_t run; // whose series was read last
    char *node;
    double *cpu_seconds, all_cpu_seconds; // of that series: in each period, and in all
};

// Fills temp.periods (number, label, since, until), if the query has periods, and defines
// cpu_share(RUN, NODE, NUMBER, LAST): the share of the CPU time in its series, on that node or with
// NULL on all, that fell in that period. NULL if it has none. A running job's series may lag in the
// journal, so its average is taken up to LAST, which is NULL for other runs.
void periods_begin(struct periods *periods, const struct question *question);
void periods_free(struct periods *periods);
