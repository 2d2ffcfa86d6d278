// SPDX-License-Identifier: GPL-2.0-or-later
// What each user, account or partition held and left unused within a period.
#include <time.h>

#include "query/base/dates.h"
#include "query/views/rows.h"
#include "query/views/views.h"

#define FIGURES                                                                                    \
    "Runs,CoreHours,Unmeasured,CPUEff,UnusedCores,?GPUHours,?GPUUnmeasured,?UnusedGPUs,?GPUSM,"    \
    "MemHours,UnusedMem,?Waiting"

static const char explanation[] = "Hours are those within the period. Cores are Slurm's CPUs, and "
                                  "unused memory is that above each "
                                  "job's peak. A job that held whole nodes answers for all their "
                                  "cores. The cores of a job whose GPUs "
                                  "worked, or could not be read, do not count as unused, nor do "
                                  "those that spun while they waited. "
                                  "Hours without readings count as neither used nor unused.";

static json_t *period_object(const Filter *filter)
{
    json_t *period = json_object();

    put(period, "since", json_string(format_iso_time((double)filter->since).chars));
    put(period, "until", json_string(format_iso_time((double)filter->until).chars));
    return period;
}

int view_totals(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    const char *defaults = must(arena_printf(options->arena, "%s," FIGURES, options->totals_by));
    const struct columns key = columns_choose(options->arena, NULL, options->totals_by, true);
    const struct columns columns = columns_choose(options->arena, options->columns, defaults, true);
    bool is_for_people =
        options->format == FORMAT_TEXT && !options->no_header && !options->delimiter;
    struct rows rows = rows_begin(out, options, columns, "totals");
    Query query = source_query(source);

    for (size_t i = 0; i < columns.count; i++)
        if (columns.list[i].style < AS_COUNT && columns.list[i].field != key.list->field)
            refuse(columns.list[i].field, "is not what these totals are by");
    query.totals_by = must(arena_strdup(options->arena, key.list->field));
    SET_FIELD(&query, grand_total, is_for_people);
    if (!options->sort)
        columns_order(options->arena, "UnusedCores", true, &query);
    if (!query.filter->has_until)
        SET_FIELD(query.filter, until, time(NULL) + 1);
    rows_ask(&rows, &query);
    rows.table.spare =
        options->columns ? NULL : "Runs,GiBHrs,GPUSM,GPUHrs,CoreHrs,GPUUnmeasured,Unmeasured";
    rows.table.follows_text = is_for_people;
    if (is_for_people && query.filter->has_since)
        output_write(out, TEXT_LINE, "From %s to %s",
                     format_local_time((double)query.filter->since).chars,
                     format_local_time((double)query.filter->until).chars);

    size_t count = source_each_row(source, &query, rows_add, &rows);
    rows_end(&rows, period_object(query.filter));
    if (is_for_people && count > 0) {
        output_gap(out);
        output_write(out, TEXT_PARAGRAPH, "%s", explanation);
    }
    return count > 0 ? EXIT_FOUND : source_no_match(source, NULL);
}
