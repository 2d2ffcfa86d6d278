// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/conflicts.h"

#include <math.h>
#include <string.h>

#include "query/base/die.h"

struct conflict {
    bool applies;
    const char *complaint;
};

static void refuse_first(const struct conflict *conflicts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (conflicts[i].applies)
            refuse(NULL, conflicts[i].complaint);
}

static void refuse_misused_view(const struct options *options)
{
    enum view view = options->view;
    bool is_text = options->format == FORMAT_TEXT;
    const struct conflict conflicts[] = {
        {view == VIEW_COMPARE && options->job_count < 2, "--compare takes two job ids or more"},
        {view == VIEW_FIX && !options->script && options->is_bare,
         "--flags takes a job id or a script"},
        {(view == VIEW_FIX || options->workflow) &&
             (!is_text || options->as_page || options->watch_ms > 0),
         "--fix, --flags and --for do not go with --json, --csv, --html or --watch"},
        {options->workflow && options->by_plain_name,
         "--for groups by rule or process, not by name"},
        {options->shows_sick_nodes && strcmp(options->totals_by, "node") != 0,
         "--sick-nodes is by node alone"},
        {view == VIEW_SEFF && options->job_count != 1, "--seff takes one job id"},
        {(view == VIEW_COMPARE || view == VIEW_SEFF) && !is_text,
         "--compare and --seff print only text"},
    };

    refuse_first(conflicts, LENGTH(conflicts));
}

void options_refuse_conflicts(const struct options *options)
{
    const Filter *filter = &options->filter;
    enum view view = options->view;
    unsigned tables = options->parts & ~PART_BIT(PART_SERIES);
    bool is_text = options->format == FORMAT_TEXT;
    const struct conflict conflicts[] = {
        {(options->delimiter || options->unit) &&
             (!is_text || (view != VIEW_LIST && view != VIEW_TOTALS)),
         "-P, -p and --units are for lists and totals as text"},
        {options->delimiter && options->as_page, "-P and -p make no page"},
        {view == VIEW_PROMETHEUS &&
             (!is_text || options->watch_ms > 0 || filter->n_states > 0 ||
              options->parts & ~(PART_BIT(PART_CORES) | PART_BIT(PART_PROCESSES))),
         "--prometheus shows running jobs once, and can add only --cores and --processes"},
        {options->as_page && (!is_text || options->watch_ms > 0 || view >= VIEW_SEFF ||
                              options->parts & (PART_BIT(PART_PLOT) | PART_BIT(PART_SERIES))),
         "--html is for reports, lists, roll-ups, totals and comparisons, and has its own charts"},
        {options->clusters && (options->db || view == VIEW_CHECK || view == VIEW_FLUSH),
         "-M chooses collectors, and is not for --db, --check or --flush"},
        {options->link && !options->as_page, "--link is for --html"},
        {view != VIEW_JOB && view != VIEW_PROMETHEUS && options->parts,
         "--steps, --plot and the like belong to a job's report, not to a list"},
        {options->columns && view != VIEW_LIST && view != VIEW_TOTALS,
         "-o is for lists and totals"},
        {options->parts & PART_BIT(PART_PLOT) && !is_text,
         "--plot prints only text; --series has its data"},
        {options->format == FORMAT_CSV && tables & (tables - 1),
         "CSV holds one table: choose one of --nodes, --steps and the like"},
        {options->watch_ms > 0 && !is_text, "--watch prints only text"},
        {!(isnan(options->from) && isnan(options->to)) && !(options->as_page && view == VIEW_JOB) &&
             !(options->parts & (PART_BIT(PART_PLOT) | PART_BIT(PART_SERIES))),
         "--from and --to are for --plot, --series and --html; -S and -E choose jobs by date"},
        {options->from >= options->to, "--from must be before --to"},
        {filter->has_since && filter->has_until && filter->since >= filter->until,
         "-S must be before -E; a day or a month stands for its start"},
    };

    refuse_misused_view(options);
    refuse_first(conflicts, LENGTH(conflicts));
}
